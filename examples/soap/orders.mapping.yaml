version: 1

defaults:
  fixed: { header.Tenant.name: retail }

groups:
  - { match: ["*/Get*", "*/Track*"], readOnly: true }

tools:
  track_order:
    operation: Orders/TrackOrder
    args:
      number: { to: "body.requestXml.track.@order", type: string, required: true }
    encode: { body.requestXml: xml }
    rest: drop
    result:
      decode: { "@": xml }
      select: "{state: parcel.state, city: parcel.city}"
