"""A Strawberry service with a Relay connection, a union, a @oneOf input and a field that fails."""

import datetime
import decimal
from typing import Annotated, Iterable, Optional, Union

import strawberry
from strawberry import relay
from strawberry.asgi import GraphQL
from strawberry.extensions import DisableIntrospection


@strawberry.type
class Author:
    name: str
    state: int


@strawberry.type
class Book(relay.Node):
    number: relay.NodeID[int]
    title: str
    state: str
    price: decimal.Decimal
    author: Author
    due: Optional[datetime.datetime] = None

    @strawberry.field
    def rating(self) -> Optional[int]:
        if self.number == 13:
            raise ValueError("ratings are down")
        return 5


ANN = Author(name="Ann", state=1)
BOOKS = [Book(number=n, title=f"Book {n}", state="in", price=decimal.Decimal("9.50"), author=ANN) for n in range(130)]


@strawberry.input(one_of=True)
class BookKey:
    number: strawberry.Maybe[int]
    title: strawberry.Maybe[str]


@strawberry.input
class Loan:
    book: BookKey
    due: strawberry.Maybe[Optional[datetime.datetime]]


def find(key: BookKey) -> Book:
    return BOOKS[key.number.value] if key.number else next(book for book in BOOKS if book.title == key.title.value)


@strawberry.type
class Query:
    @relay.connection(relay.ListConnection[Book])
    def books(self) -> Iterable[Book]:
        return BOOKS

    @strawberry.field
    def book(self, by: BookKey) -> Optional[Book]:
        return find(by)

    @strawberry.field
    def search(self) -> list[Annotated[Union[Book, Author], strawberry.union("Hit")]]:
        return [BOOKS[0], ANN]


@strawberry.type
class Mutation:
    @strawberry.mutation
    def update_loan(self, loan: Loan) -> Book:
        book = find(loan.book)
        if loan.due is not None:
            book.due = loan.due.value
        return book


described = GraphQL(strawberry.Schema(Query, Mutation))
closed = GraphQL(strawberry.Schema(Query, Mutation, extensions=[DisableIntrospection()]))


async def app(scope, receive, send):
    await (closed if scope["path"] == "/closed" else described)(scope, receive, send)
