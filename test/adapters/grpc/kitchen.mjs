/** A service with one field of every kind. */
export const KITCHEN = {
  'lab/v1/kitchen.proto': `syntax = "proto3";
package lab.v1;
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/empty.proto";
import "google/protobuf/field_mask.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/rpc/error_details.proto";
import "google/rpc/status.proto";
import "lab/common/parts.proto";

service KitchenService {
  // Gives the message back.
  rpc Echo(Sink) returns (Sink);
  rpc Count(Tick) returns (stream Tick);
  rpc Sum(stream Tick) returns (Tick);
  rpc Watch(stream Tick) returns (stream Tick);
}

message Tick { int32 n = 1; string pad = 2; }

message Sink {
  string display_name = 1;
  int32 small = 2;
  uint32 unsigned = 3;
  int64 big = 4;
  uint64 huge = 5;
  sint64 zigzag = 6;
  float ratio = 7;
  double exact = 8;
  bool flag = 9;
  bytes blob = 10;
  lab.common.Colour colour = 11;
  optional int32 maybe = 12;
  repeated int32 numbers = 13;
  repeated lab.common.Part parts = 14;
  map<string, lab.common.Part> part = 15;
  map<int64, string> by_number = 16;
  oneof choice {
    string text = 17;
    lab.common.Part piece = 18;
    google.protobuf.Empty nothing = 19;
  }
  Sink child = 20;
  google.protobuf.Timestamp at = 21;
  google.protobuf.Duration wait = 22;
  google.protobuf.FieldMask mask = 23;
  google.protobuf.Struct extra = 24;
  google.protobuf.Value anything = 25;
  google.protobuf.Any packed = 26;
  google.protobuf.Int64Value boxed = 27;
  google.protobuf.ListValue row = 28;
}
`,
  'lab/common/parts.proto': `syntax = "proto3";
package lab.common;
enum Colour { COLOUR_UNSPECIFIED = 0; RED = 1; GREEN = 2; }
message Part { string part_number = 1; Size size = 2; }
message Size { int32 width = 1; fixed32 height = 2; }
`,
};

export const KITCHEN_HANDLERS = {
  Echo: (request) => request,
  Count: ({ n }) => Array.from({ length: n }, (_, i) => ({ n: i + 1 })),
  Sum: (ticks) => ({ n: ticks.reduce((sum, { n = 0 }) => sum + n, 0) }),
  async *Watch({ n }, { cancelled }) {
    if (n) yield { n };
    await cancelled;
  },
};
