// Panel's boxes and components without Panel, each in a shadow root of the shape that Bokeh builds.

const SHEET = new CSSStyleSheet()
SHEET.replaceSync(`:host { display: flex; flex-direction: column } :host(.component) { display: block } ${STYLE}`)

// What a component sees of its Python side: values that tell of their changes, and messages.
function modelOf(values) {
  const events = new EventTarget()
  const own = {
    on: (names, call) => [names].flat().forEach((name) => events.addEventListener(name, ({ detail }) => call(detail))),
    send_msg: (detail) => events.dispatchEvent(new CustomEvent("sent", { detail })),
  }
  const set = (target, name, detail) => {
    if (target[name] !== (target[name] = detail)) events.dispatchEvent(new CustomEvent(name, { detail }))
    return true
  }
  return new Proxy({ ...values, ...own }, { set })
}

// Return the element for a tree of boxes, and add its components' models to `models`.
function mount({ classes, children, kind, values }, models) {
  const host = document.createElement("div")
  host.classList.add("bk-part", ...classes)
  const root = host.attachShadow({ mode: "open" })
  root.adoptedStyleSheets = [SHEET]
  if (children) {
    root.append(...children.map((child) => mount(child, models)))
    return host
  }
  const model = modelOf({ ...values, kind, classes })
  models.push(model)
  host.classList.add("component")
  root.appendChild(document.createElement("div")).append(RENDERERS[kind]({ model }))
  return host
}
