export function render({ model }) {
  const box = document.createElement("div")
  box.className = model.help ? "choice" : "choice inline"
  box.innerHTML = `<label for="select"></label><select id="select"></select><small></small>`
  const [label, select, help] = box.children
  const place = () => (select.selectedIndex = model.options.indexOf(model.value))
  const fill = () => {
    select.replaceChildren(...model.options.map((option) => new Option(model.titles[option] ?? option)))
    place()
  }
  label.textContent = model.label
  help.textContent = model.help
  select.addEventListener("change", () => (model.value = model.options[select.selectedIndex]))
  model.on("options", fill)
  model.on("value", place)
  fill()
  return box
}
