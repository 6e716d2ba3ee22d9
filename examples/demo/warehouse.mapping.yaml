version: 1
include: []

defaults:
  args:
    sku: { to: body.product.sku, required: true }

tools:
  get_stock:
    operation: warehouse.v1.StockService/GetLevel
    result:
      select: "{sku: product.sku, units: units}"

  count_stock:
    operation: warehouse.v1.StockService/Count
    description: Count a product on every shelf, which takes a while.
    stream: { progress: shelves_done, total: shelves_total, message: "join(' ', ['Shelf', shelf])", keep: last }
    result:
      select: "[-1].{sku: so_far.product.sku, units: so_far.units, shelves: shelves_done}"
