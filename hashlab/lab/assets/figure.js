function fetchPlotly(address) {
  if (!address || window.Plotly || document.querySelector("#plotly")) return
  document.head.append(Object.assign(document.createElement("script"), { id: "plotly", src: address }))
}

export function render({ model }) {
  const box = document.createElement("div")
  box.className = "chart"
  const canvas = box.appendChild(document.createElement("div"))
  let pending = null

  const draw = () => {
    if (!model.drawing || !box.clientWidth) return
    fetchPlotly(model.library)
    if (!window.Plotly) return schedule()
    const { data, layout } = JSON.parse(model.drawing)
    if (!model.legend) layout.showlegend = false
    const size = { width: box.clientWidth, height: box.clientHeight }
    window.Plotly.react(canvas, data, { ...layout, ...size }, { displayModeBar: false, showTips: false })
  }
  // A pause lets the browser paint the new scores first, and merges a burst of changes.
  const schedule = () => {
    clearTimeout(pending)
    pending = setTimeout(draw, 30)
  }

  const sizes = new ResizeObserver(schedule)
  sizes.observe(box)
  model.on("drawing", schedule)
  model.on("remove", () => {
    sizes.disconnect()
    window.Plotly?.purge(canvas)
  })
  return dimWhileBusy(model, box)
}
