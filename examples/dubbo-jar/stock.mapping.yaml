version: 1

defaults:
  result: { ok: success, error: "{code: errorCode, message: errorMsg}", select: data }

groups:
  - { match: ["*/get*", "*/query*"], readOnly: true }

tools:
  get_article:
    operation: com.acme.stock.StockService/getArticle

  list_articles:
    operation: com.acme.stock.StockService/queryArticles
    args: { category: body.query.category }
    rest: drop
    paginate: { items: data.list, by: page, into: body.query.pageNo }

  reserve_stock:
    operation: com.acme.stock.StockService/reserve
    args:
      sku: body.reservation.sku
      quantity: body.reservation.quantity
      until: body.reservation.until
    fixed: { body.reservation.channel: assistant }
