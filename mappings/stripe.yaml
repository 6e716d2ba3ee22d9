# Stripe for a support desk: find customers and payments, send a payment link, refund.
#
#   STRIPE_SUCCESS_URL=https://shop.example/thanks rpc2mcp serve --spec stripe.json \
#     --mapping mappings/stripe.yaml --header "Authorization: Bearer $STRIPE_KEY"
version: 1
# Only the tools below are offered. To let search find every other operation too, remove `include`,
# and add `listed: true` to each tool that should stay in the list.
include: []

defaults:
  rest: drop
  result:
    error: "error.{type: type, code: code, param: param, message: message}"
    redact: [client_secret]

tools:
  list_customers:
    operation: GetCustomers
    description: List customers, newest first, or find one by email address.
    args:
      email: { to: query.email, description: "The exact address, in the letter case that it was saved in." }
      created_since: { to: query.created.gte, description: Only customers created from this time on. }
    encode: { query.created.gte: { date: epoch-seconds } }
    fixed: { query.limit: 100 }
    paginate: &pages { items: data, next: "has_more && data[-1].id", into: query.starting_after, max: 200 }
    result:
      decode: &created { "data[].created": { date: epoch-seconds } }
      # Addresses, phone numbers and cards stay out of a caller's reach.
      select: "[].{id: id, name: name, email: email, created: created, currency: currency, balance: balance, delinquent: delinquent}"
      view: "[].{id: id, name: name, email: email, created: created}"

  list_payments:
    operation: GetPaymentIntents
    description: List a customer's payments, newest first. Amounts are in the currency's smallest unit, such as cents.
    args:
      customer: { to: query.customer, required: true, description: "A customer's id, which starts with cus_." }
    fixed: { query.limit: 100 }
    paginate: *pages
    result:
      decode: *created
      select: >-
        [].{id: id, amount: amount, currency: currency, status: status, description: description, created: created,
        amount_received: amount_received, cancellation_reason: cancellation_reason,
        last_payment_error: last_payment_error.{code: code, decline_code: decline_code, message: message}}
      view: "[].{id: id, amount: amount, currency: currency, status: status, description: description, created: created}"

  list_prices:
    operation: GetPrices
    description: >-
      List what is on sale. Amounts are in the currency's smallest unit. A subscription is billed every
      interval_count intervals, and by use if its usage_type is metered.
    fixed: { query.active: true, query.expand: [data.product], query.limit: 100 }
    paginate: *pages
    result:
      view: >-
        [].{id: id, product: product.name, amount: unit_amount, currency: currency, interval: recurring.interval,
        interval_count: recurring.interval_count, usage_type: recurring.usage_type}

  create_checkout_session:
    operation: PostCheckoutSessions
    description: Create a page on which a customer pays for one item, and get its URL. Nothing is charged until they do.
    examples: [{ price: price_123, quantity: 2 }]
    args:
      price: { to: "body.line_items[0].price", required: true, description: A price's id from list_prices. }
      quantity:
        to: body.line_items[0].quantity
        minimum: 1
        description: How many to buy. Give it for every price but a metered one, which takes none.
      mode:
        to: body.mode
        enum: [payment, subscription]
        default: payment
        description: subscription for a price that has an interval.
      customer: { to: body.customer, description: "The id of the customer who pays, if Stripe knows them." }
    fixed: { body.success_url: "${STRIPE_SUCCESS_URL}" }
    result:
      decode: { expires_at: { date: epoch-seconds } }
      select: "{id: id, url: url, total: amount_total, currency: currency, expires: expires_at}"

  refund_payment:
    operation: PostRefunds
    description: >-
      Refund all or part of a payment, once the user has confirmed it. Repeating a call with the same
      arguments within 24 hours gives the first refund again, and pays nothing more.
    destructive: true
    idempotent: true
    args:
      payment: { to: body.payment_intent, required: true, description: "A payment's id, which starts with pi_." }
      amount:
        to: body.amount
        required: true
        minimum: 1
        description: In the currency's smallest unit, so 1250 is 12.50 dollars.
      reason:
        to: body.reason
        enum: [requested_by_customer, duplicate]
        default: requested_by_customer
        description: Why it is refunded.
    fixed: { header.Idempotency-Key: { generate: hash } }
    confirm: "Refund {amount} (in cents, or the currency's smallest unit) of payment {payment}?"
    result:
      select: "{id: id, status: status, amount: amount, currency: currency}"
