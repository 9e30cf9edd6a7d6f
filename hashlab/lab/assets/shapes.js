// Helpers for the figures that draw SVG. Text is only ever set as text.

function element(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value)
  node.append(...children)
  return node
}

function symbol({ symbol, color, size }, x, y, kind) {
  const transform = `translate(${x} ${y}) scale(${size / 2})`
  return element("path", { class: kind, d: SYMBOLS[symbol], fill: color, transform })
}

// Plotly's names are escaped markup.
const plain = (markup) => new DOMParser().parseFromString(markup, "text/html").body.textContent

// Call `draw` with each new figure, and `fit` whenever `box` changes its size.
function follow(model, box, draw, fit) {
  const read = () => model.drawing && draw(JSON.parse(model.drawing))
  const sizes = new ResizeObserver(fit)
  sizes.observe(box)
  model.on("drawing", read)
  model.on("remove", () => sizes.disconnect())
  read()
}

// Put a tip beside a place in `box`, on the side that has room.
function placeTip(tip, box, x, y) {
  const shift = (far) => (far ? "calc(-100% - 12px)" : "12px")
  tip.style.left = `${x}px`
  tip.style.top = `${y}px`
  tip.style.translate = `${shift(x > box.clientWidth / 2)} ${shift(y > box.clientHeight / 2)}`
  tip.hidden = false
}
