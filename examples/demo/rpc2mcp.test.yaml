# yaml-language-server: $schema=../../schemas/test.schema.json
# `rpc2mcp test` runs these from this folder. They need neither the services nor the password.
version: 1
tests:
  - name: an order is nested and encoded as the service wants it
    tool: place_order
    args: { customer: Ada, phone: "555-0100", city: Oslo, items: [{ sku: TEA, qty: 2 }], shipping: express, gift: true }
    replies: [{ body: { success: true, data: { orderNo: SO7, status: 10 } } }]
    sent:
      - "[0].body[0].appCode == 'ASSISTANT'"
      - "[0].body[1].lines[0].item.skuCode == 'TEA'"
      - "[0].body[1].shipType == `2`"
      - '[0].body[1].extInfo == ''{"gift":true}'''
    result: id == 'SO7' && status == 'placed'

  - name: a phone number is hidden
    tool: get_order
    args: { id: SO7 }
    replies: [{ body: { success: true, data: { orderNo: SO7, buyer: { contact: { mobile: "555-0100" } } } } }]
    result: phone == '[redacted]'

  - name: an unknown order is an error
    tool: get_order
    args: { id: B7 }
    replies: [{ body: { success: false, errorCode: NOT_FOUND, errorMsg: No such order } }]
    fails: No such order

  - name: pages are joined
    tool: list_orders
    replies:
      - body: { success: true, data: { records: [{ orderNo: SO1 }, { orderNo: SO2 }], hasNext: true } }
      - body: { success: true, data: { records: [{ orderNo: SO3 }], hasNext: false } }
    sent: "[].body[2].pageNo == `[1, 2]`"
    result: "[].id == ['SO1', 'SO2', 'SO3']"

  - name: a repeated order gets the real phone number, which the result hides
    tool: repeat_order
    args: { id: SO7 }
    replies:
      - body:
          success: true
          data:
            buyer: { name: Ada, contact: { mobile: "555-0100", address: { cityName: Oslo } } }
            lines: [{ item: { skuCode: TEA }, num: 2 }]
      - body: { success: true, data: { orderNo: SO8, status: 10 } }
    sent: "[1].operation == 'createOrder' && [1].body[1].buyer.contact.mobile == '555-0100'"
    result: id == 'SO8' && phone == '[redacted]'

  - name: an export is polled until it is done
    tool: export_orders
    replies:
      - body: { success: true, data: 41 }
      - body: { success: true, data: { taskState: 1, doneCount: 1, totalCount: 3 } }
      - body: { success: true, data: { taskState: 2, totalCount: 3, filePath: /exports/41.xlsx } }
    sent: "[].operation == ['submitTask', 'getTask', 'getTask'] && [2].body[1] == `41`"
    result: file == '/exports/41.xlsx'

  - name: a count gives its last message
    tool: count_stock
    args: { sku: TEA }
    replies:
      - body:
          - { shelf: A, shelves_done: 1, shelves_total: 2, so_far: { product: { sku: TEA }, units: 4 } }
          - { shelf: B, shelves_done: 2, shelves_total: 2, so_far: { product: { sku: TEA }, units: 9 } }
    result: units == `9` && shelves == `2`

  - name: an unknown product is an error
    tool: get_stock
    args: { sku: NONE }
    replies: [{ status: NOT_FOUND, body: { message: No such product } }]
    fails: No such product
