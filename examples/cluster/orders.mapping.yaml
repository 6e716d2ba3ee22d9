version: 1
exclude: [getExport]
tools:
  cancel_order:
    operation: cancelOrder
    confirm: "Cancel order {id}?"
  export:
    operation: startExport
    wait:
      operation: getExport
      with: { path.job: { from: reply.job } }
      until: done
      progress: percent
      total: 100
      every: 250ms
