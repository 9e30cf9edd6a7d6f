// A published page: it unpacks its tables, and ties Explore's components to them and to the address.

function unpacked(id) {
  const element = document.getElementById(id)
  const text = atob(element.textContent)
  const bytes = new Uint8Array(text.length)
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i)
  element.remove()
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")))
}

const [tables, codes] = await Promise.all([unpacked("tables").json(), unpacked("codes").arrayBuffer()])
const lookup = new Lookup(tables, new Uint8Array(codes))
const models = []
const lab = mount(tables.layout, models)
const [results, curves, ...maps] = ["results", "curves", "descriptor-map", "space-map"].map((name) => models.find(({ classes }) => classes.includes(name)))
const controls = Object.fromEntries(models.filter(({ setting }) => setting).map((model) => [model.setting, model]))
const START = { ...Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value])), item: tables.first }
const IS_BASE_UNUSED = controls.n_base.unused
let settings = { large: false, pictures: false } // data without pictures has no controls for these
let [searches, figuresFrame] = [[], null]

// The address has the dashboard's own keys, and so Python's spelling.
const spelt = (value) => ({ true: "True", false: "False" })[value] ?? String(value)

function fromAddress() {
  const given = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`)
  const chosen = (name) => {
    if (name === "item") return /^\d{1,15}$/.test(given.get(name)) ? given.get(name) % tables.items.length : undefined
    return Object.values(controls[name].options).find((option) => spelt(option) === given.get(name))
  }
  return Object.fromEntries(Object.keys(START).map((name) => [name, chosen(name) ?? START[name]]))
}

function show(changes) {
  if (Object.entries(changes).every(([name, value]) => settings[name] === value)) return
  settings = { ...settings, ...changes }
  for (const [name, control] of Object.entries(controls)) control.value = settings[name]
  controls.n_base.unused = IS_BASE_UNUSED && !settings.show_base
  lab.classList.toggle("dark", settings.dark === true)
  lab.classList.toggle("light", settings.dark === false)
  searches = lookup.search(settings)
  results.html = lookup.results(searches, settings)
  // As in the dashboard, the figures wait until the results are painted.
  cancelAnimationFrame(figuresFrame)
  figuresFrame = requestAnimationFrame(() => setTimeout(drawFigures))
}

function drawFigures() {
  curves.drawing = JSON.stringify(lookup.curve(settings))
  maps.forEach((map, number) => {
    map.pictures = settings.pictures
    map.drawing = JSON.stringify(lookup.map(number, searches, settings))
  })
}

// After "#", a link to another view does not fetch the file again.
function choose(changes) {
  const before = settings
  show(changes)
  if (settings === before) return
  const written = Object.keys(START).filter((name) => settings[name] !== null)
  history.replaceState(null, "", `#${new URLSearchParams(written.map((name) => [name, spelt(settings[name])]))}`)
}

for (const [name, control] of Object.entries(controls)) control.on("value", (value) => choose({ [name]: value }))
for (const view of [results, ...maps]) view.on("sent", (item) => choose({ item: +item }))
curves.on("sent", (value) => choose({ [settings.axis]: value }))
models.find(({ kind }) => kind === "Button").on("sent", () => choose({ item: (settings.item + 1) % tables.n_queries }))
addEventListener("hashchange", () => show(fromAddress()))

lookup.source = JSON.parse(tables.mapped).source
for (const map of maps) map.items = tables.mapped
document.querySelector("body > p").replaceWith(lab)
show(fromAddress())
// Plotly takes a while to start, so the results are shown first.
document.head.append(Object.assign(document.createElement("script"), { textContent: await unpacked("plotly").text() }))
