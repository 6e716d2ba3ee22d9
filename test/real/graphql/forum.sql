create type mood as enum ('calm', 'cross');
create table people (id serial primary key, name text not null, email text, karma bigint, mood mood, settings jsonb);
comment on column people.name is 'As others see it.';
create table posts (id serial primary key, author_id int not null references people, title text not null, created_at timestamptz default now());
insert into people (name, email) values ('Ann', 'ann@example.com');
insert into posts (author_id, title) select 1, 'Post ' || n from generate_series(1, 230) n;
