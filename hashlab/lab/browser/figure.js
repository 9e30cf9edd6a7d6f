// A Plotly figure, drawn from its whole state. A click sends the x of the nearest point.

function fetchPlotly(address) {
  if (!address || window.Plotly || document.querySelector("#plotly")) return
  document.head.append(Object.assign(document.createElement("script"), { id: "plotly", src: address }))
}

export function render({ model }) {
  const box = document.createElement("div")
  box.className = "chart"
  const canvas = box.appendChild(document.createElement("div"))
  let pending = null

  const draw = async () => {
    if (!model.drawing || !box.clientWidth) return
    if (!window.Plotly) return schedule()
    const { data, layout } = JSON.parse(model.drawing)
    if (layout.meta) Object.assign(box, { role: "img", ariaLabel: layout.meta })
    box.style.minHeight = layout.height ? `${layout.height}px` : ""
    // Without dragging, a finger on the figure scrolls the page.
    const size = { width: box.clientWidth, height: box.clientHeight, ...(TOUCH && { dragmode: false }) }
    await window.Plotly.react(canvas, data, { ...layout, ...size }, { displayModeBar: false, showTips: false })
    canvas.removeAllListeners?.("plotly_click")
    canvas.on?.("plotly_click", ({ points }) => model.send_msg(points[0].x))
  }
  // A pause lets the browser paint the new scores first, and merges a burst of changes.
  const schedule = () => {
    clearTimeout(pending)
    pending = setTimeout(draw, 30)
  }

  fetchPlotly(model.library)
  const sizes = new ResizeObserver(schedule)
  sizes.observe(box)
  model.on("drawing", schedule)
  model.on("remove", () => {
    clearTimeout(pending)
    sizes.disconnect()
    window.Plotly?.purge(canvas)
  })
  return dimWhileBusy(model, box)
}
