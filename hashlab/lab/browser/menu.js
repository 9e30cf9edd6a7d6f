export function render({ model }) {
  const box = document.createElement("div")
  box.className = "menu"
  box.innerHTML = `<label for="choice"></label><select id="choice"></select><small></small>`
  const [label, select, help] = box.children
  const follow = () => {
    ;[label.textContent, help.textContent] = [model.label, model.help]
    select.replaceChildren(...Object.entries(model.options).map(([title, value]) => new Option(title, title, false, value === model.value)))
  }
  select.addEventListener("change", () => (model.value = model.options[select.value]))
  model.on(["options", "value"], follow)
  follow()
  return box
}
