import { expect, test } from 'vitest';
import { startGrpcServer } from '../../support/grpc-server.mjs';
import { loadService } from '../../support/grpc-service.mjs';

const LIBRARY = `syntax = "proto3";
package lib;
import "google/api/annotations.proto";
import "google/api/field_behavior.proto";
import "google/api/routing.proto";
import "google/protobuf/descriptor.proto";
import "google/protobuf/field_mask.proto";
extend google.protobuf.MethodOptions { bool internal = 50001; }
message Cover { string color = 1; int32 pageWidth = 2; }
message Book {
  string name = 1; bool archived = 2; Cover cover = 3; map<string, string> labels = 4; string etag = 5;
  string displayTitle = 6; string short_title = 7;
}
message BookChange { Book book = 1; google.protobuf.FieldMask update_mask = 2 [(google.api.field_behavior) = REQUIRED]; }
message Shelf { string id = 1; string name = 2; }
message ShelfChange { Shelf shelf = 1; google.protobuf.FieldMask update_mask = 2; }
message FlatChange { string room_id = 1; string title = 2; Cover cover = 3; google.protobuf.FieldMask update_mask = 4; }
message Query { string name = 1; string profile = 2; google.protobuf.FieldMask read_mask = 3; }
service Library {
  rpc UpdateBook(BookChange) returns (Book) { option (google.api.http) = { patch: "/v1/{book.name=books/*}" body: "book" }; }
  rpc SetBook(BookChange) returns (Book) { option (internal) = true; }
  rpc UpdateShelf(ShelfChange) returns (Shelf);
  rpc UpdateRoom(FlatChange) returns (Shelf);
  rpc GetBook(Query) returns (Book) {
    option (google.api.http) = { get: "/v1/{name=books/*}" };
    option (google.api.routing) = {
      routing_parameters { field: "name" path_template: "{where=projects/*}/**" }
      routing_parameters { field: "name" path_template: "{where=projects/*/shelves/*}/**" }
      routing_parameters { field: "profile" }
    };
  }
  rpc PeekBook(Query) returns (Book) { option (google.api.http) = { get: "/v1/{name=**}" }; option (google.api.routing) = {}; }
}`;

const METHODS = ['UpdateBook', 'SetBook', 'UpdateShelf', 'UpdateRoom', 'GetBook', 'PeekBook'];

async function library() {
  const handlers = Object.fromEntries(METHODS.map((name) => [name, () => ({})]));
  const server = await startGrpcServer({ protos: { 'lib.proto': LIBRARY }, handlers });
  const service = await loadService({ target: server.target, specs: server.specs });
  const received = async (...args) => {
    await service.call(...args);
    return server.calls.at(-1);
  };
  return { service, received };
}

test('an update without a mask gets one of the fields that it gives', async () => {
  const { service, received } = await library();
  const maskOf = async (method, body) => (await received(method, body)).request.update_mask?.paths;
  const book = {
    name: 'books/1',
    etag: 'e',
    archived: false,
    cover: { color: '' },
    labels: { a: 'b' },
    shortTitle: null,
  };
  expect(await maskOf('UpdateBook', { book })).toEqual(['archived', 'cover.color', 'labels']);
  expect(await maskOf('UpdateBook', { book, updateMask: '' })).toEqual(['archived', 'cover.color', 'labels']);
  expect(await maskOf('UpdateBook', { book, updateMask: 'archived' })).toEqual(['archived']);
  expect(await maskOf('UpdateBook', { book: { name: 'books/1' } })).toBeUndefined();
  expect(await maskOf('UpdateShelf', { shelf: { id: '1', name: 'Poetry' } })).toEqual(['name']);
  // The first is no update, and the second's mask may name the request's own fields.
  expect(await maskOf('SetBook', { book })).toBeUndefined();
  expect(await maskOf('UpdateRoom', { title: 'A', cover: { color: 'red' } })).toBeUndefined();
  expect([service.bodySchema('UpdateBook').required, service.bodySchema('SetBook').required]).toEqual([
    ['book'],
    ['update_mask'],
  ]);
});

test("a mask's paths are spelled as the definition spells their fields", async () => {
  const { received } = await library();
  const given = 'displayTitle,shortTitle,cover.page_width,labels.myKey,notThere';
  const paths = ['displayTitle', 'short_title', 'cover.pageWidth', 'labels.myKey', 'not_there'];
  expect((await received('UpdateBook', { update_mask: given })).request.update_mask).toEqual({ paths });
  expect((await received('GetBook', { read_mask: given })).request.read_mask).toEqual({ paths });
});

test('routing metadata follows AIP-4222', async () => {
  const { received } = await library();
  const routeOf = async (...args) => (await received(...args)).metadata['x-goog-request-params'];
  expect(await routeOf('UpdateBook', { book: { name: 'books/é 1' } })).toBe('book.name=books%2F%C3%A9%201');
  expect(await routeOf('GetBook', { name: 'projects/p', profile: 'a&b' })).toBe('where=projects%2Fp&profile=a%26b');
  expect(await routeOf('GetBook', { name: 'projects/p/shelves/s/books/1' })).toBe('where=projects%2Fp%2Fshelves%2Fs');
  expect(await routeOf('GetBook', { name: 'books/1' })).toBeUndefined();
  expect(await routeOf('PeekBook', { name: 'books/1' })).toBeUndefined();
  expect(await routeOf('GetBook', { profile: 'a' }, { headers: { 'X-Goog-Request-Params': 'own=1' } })).toBe('own=1');
});

test('a custom option is an extension of its method', async () => {
  const { service } = await library();
  expect(['SetBook', 'GetBook'].map((name) => service.operation(name).extension('lib.internal'))).toEqual([
    true,
    undefined,
  ]);
});
