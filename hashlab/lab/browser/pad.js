const SIDE = 224

export function render({ model }) {
  const box = document.createElement("div")
  box.innerHTML = `<canvas width="${SIDE}" height="${SIDE}" role="img" aria-label="Draw the query here"></canvas>
    <small>Draw here</small><button class="plain">Clear</button>`
  const [canvas, , clear] = box.children
  const pen = Object.assign(canvas.getContext("2d"), { lineWidth: SIDE / 20, lineCap: "round" })
  let last = null
  const lineTo = (event) => {
    const { left, top, width } = canvas.getBoundingClientRect()
    const now = [event.clientX - left, event.clientY - top].map((value) => (value * SIDE) / width)
    pen.stroke(new Path2D(`M${last ?? now}L${now}l.01 0`))
    last = now
  }
  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button) return
    canvas.setPointerCapture(event.pointerId)
    lineTo(event)
  })
  canvas.addEventListener("pointermove", (event) => last && event.isPrimary && lineTo(event))
  canvas.addEventListener("lostpointercapture", (event) => {
    if (!last || !event.isPrimary) return
    last = null
    model.picture = canvas.toDataURL().split(",").pop()
  })
  clear.addEventListener("click", () => {
    pen.clearRect(0, 0, SIDE, SIDE)
    model.picture = ""
  })
  model.on("visible", () => setTimeout(() => box.scrollIntoView({ block: "nearest" }), 50))
  if (model.picture) { // the pad is made anew whenever its tab is shown
    const before = Object.assign(new Image(), { src: `data:image/png;base64,${model.picture}` })
    before.onload = () => pen.drawImage(before, 0, 0)
  }
  return box
}
