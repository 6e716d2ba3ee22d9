version: 1
include: []

defaults:
  # Every method takes a call context first.
  fixed: { "body[0].appCode": ASSISTANT }
  encode:
    body[1].status: &status { values: { placed: 10, shipped: 30, cancelled: 90 } }
    body[1].gmtCreateBegin: &time { date: "yyyy-MM-dd HH:mm:ss", zone: Asia/Shanghai }
  rest: drop
  result:
    decode:
      "**.status": *status
      "**.shipType": &shipping { values: { standard: 1, express: 2 } }
      "**.gmtCreate": *time
      "**.expectTime": *time
      "**.extInfo": json
    ok: success
    error: "{code: errorCode, message: errorMsg}"
    select: "data.{id: orderNo, status: status}"
    redact: [mobile]

tools:
  place_order:
    operation: createOrder
    description: Place an order for a customer.
    args:
      customer: { to: "body[1].buyer.name", description: The customer's full name. }
      phone: { to: "body[1].buyer.contact.mobile", description: A number for the courier to call. }
      city: { to: "body[1].buyer.contact.address.cityName", description: Where to deliver. }
      items:
        to: body[1].lines[]
        description: What to deliver.
        args:
          sku: { to: item.skuCode, description: "A product code, such as TEA." }
          qty: { to: num, minimum: 1, description: How many. }
      shipping: { to: "body[1].shipType", default: standard, description: How fast to deliver. }
      deliver_by: { to: "body[1].expectTime", description: The latest time for delivery. }
      gift: { to: "body[1].extInfo.gift", type: boolean, description: Wrap it as a gift. }
    encode: { "body[1].shipType": *shipping, "body[1].expectTime": *time, "body[1].extInfo": json }

  get_order:
    operation: getOrder
    description: Read one order, with its items.
    readOnly: true
    args: &order
      id: { to: "body[1]", required: true, description: "An order's id, such as SO1001." }
    result:
      select: >-
        data.{id: orderNo, status: status, customer: buyer.name, phone: buyer.contact.mobile,
        city: buyer.contact.address.cityName, items: lines[].{sku: item.skuCode, qty: num},
        shipping: shipType, deliver_by: expectTime, gift: extInfo.gift || `false`, placed: gmtCreate}

  list_orders:
    operation: queryOrders
    description: List orders, oldest first.
    readOnly: true
    args: &filter
      status: { to: "body[1].status", description: Only orders with this status. }
      placed_since: { to: "body[1].gmtCreateBegin", description: Only orders placed from this time on. }
    fixed: { "body[2].pageSize": 20 }
    paginate: { items: data.records, by: page, into: "body[2].pageNo", next: data.hasNext, total: data.totalCount }
    result:
      select: "[].{id: orderNo, status: status, customer: buyer.name, placed: gmtCreate}"

  cancel_order:
    operation: cancelOrder
    description: Cancel an order that has not been shipped.
    destructive: true
    args: *order
    confirm: Cancel order {id}?

  repeat_order:
    description: Place an earlier order again, for the same customer.
    args:
      id: { to: "earlier.body[1]", required: true, description: "The earlier order's id, such as SO1001." }
      shipping: { to: "place.body[1].shipType", default: standard, description: How fast to deliver. }
    steps:
      - name: earlier
        operation: getOrder
        readOnly: true
        result: { select: data }
      - name: place
        operation: createOrder
        encode: { "body[1].shipType": *shipping }
        fixed:
          body[1].buyer: { from: steps.earlier.buyer }
          body[1].lines: { from: steps.earlier.lines }
    result:
      select: "{id: steps.place.id, customer: steps.earlier.buyer.name, phone: steps.earlier.buyer.contact.mobile}"

  export_orders:
    operation: submitTask
    description: Write orders to a spreadsheet, and wait for it.
    args: *filter
    wait:
      operation: getTask
      with: { "body[0].appCode": ASSISTANT, "body[1]": { from: reply.data } }
      until: data.taskState == `2`
      failed: data.taskState == `-1`
      progress: data.doneCount
      total: data.totalCount
      message: data.stageDesc
      every: 200ms
    result:
      select: "data.{file: filePath, orders: totalCount}"
