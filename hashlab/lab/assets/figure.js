export function render({ model }) {
  const box = document.createElement("div")
  box.className = "chart"
  box.innerHTML = `<div></div><div class="tip" hidden></div>`
  const [canvas, tip] = box.children
  let listening = false
  let pending = null

  const report = (kind) => (event) => {
    const point = event.points.find(({ curveNumber }) => curveNumber === 0)
    if (!point || !model.pickable) return
    model.send_msg({ kind, point: point.pointNumber })
    if (kind !== "hover") return
    const { left, top, width, height } = box.getBoundingClientRect()
    const [x, y] = [event.event.clientX - left, event.event.clientY - top]
    tip.style.left = `${x + (x > width / 2 ? -100 : 12)}px`
    tip.style.top = `${y + (y > height / 2 ? -110 : 12)}px`
    tip.hidden = false
  }

  const draw = () => {
    if (!model.drawing || !box.clientWidth) return
    if (!window.Plotly) return schedule()
    const { data, layout } = JSON.parse(model.drawing)
    const size = { width: box.clientWidth, height: box.clientHeight }
    window.Plotly.react(canvas, data, { ...layout, ...size }, { displayModeBar: false, showTips: false })
    if (listening) return
    listening = true
    canvas.on("plotly_click", report("click"))
    canvas.on("plotly_hover", report("hover"))
    canvas.on("plotly_unhover", () => (tip.hidden = true))
  }
  // A pause lets the browser paint the new scores first, and merges a burst of changes.
  const schedule = () => {
    clearTimeout(pending)
    pending = setTimeout(draw, 30)
  }

  const sizes = new ResizeObserver(schedule)
  sizes.observe(box)
  model.on("drawing", schedule)
  model.on("tip", () => (tip.innerHTML = model.tip))
  model.on("remove", () => {
    sizes.disconnect()
    window.Plotly?.purge(canvas)
  })
  return box
}
