// The notebook widget: the dashboard's results, curves and map, each drawn from one whole state.

// Give a part of the board the model that it has in the dashboard.
function partOf(model, name, listeners) {
  const traits = { drawing: name, html: name, busy: "stale", items: "items", pictures: "pictures" }
  return {
    get drawing() { return model.get(name) },
    get html() { return model.get(name) },
    get busy() { return model.get("stale").includes(name) },
    get items() { return model.get("items") },
    get pictures() { return model.get("pictures") },
    on: (event, call) => (event in traits ? model.on(`change:${traits[event]}`, call) : event === "remove" && listeners.push(call)),
    send_msg: (data) => model.send({ part: name, data }),
  }
}

export default {
  render({ model, el }) {
    if (!window.Plotly) import(URL.createObjectURL(new Blob([model.get("_plotly")], { type: "text/javascript" })))
    const host = el.appendChild(document.createElement("div"))
    host.className = "board"
    host.dataset.lmSuppressShortcuts = "true" // the arrow keys and Enter belong to the map
    const root = host.attachShadow({ mode: "open" })
    root.innerHTML = `<style>${STYLE}</style><p class="message" role="alert"></p>
      <div class="figures">
        <figure><figcaption></figcaption><div class="curves"></div></figure>
        <figure><figcaption></figcaption><div class="map"></div></figure>
      </div><div class="results"></div><small></small>`
    const onRemove = []
    for (const [name, render] of Object.entries(PARTS)) {
      root.querySelector(`.${name}`).append(render({ model: partOf(model, name, onRemove) }))
    }
    const places = root.querySelectorAll(".message, figcaption, :host > small")
    ;["message", "curves_note", "map_note", "protocol"].forEach((name, i) => {
      const write = () => (places[i].textContent = model.get(name))
      model.on(`change:${name}`, write)
      write()
    })
    model.send({ part: "all" }) // a change may have come while the page was loading
    return () => onRemove.forEach((call) => call())
  },
}
