export function render({ model }) {
  const box = document.createElement("div")
  const draw = () => {
    const hadFocus = box.contains(box.getRootNode().activeElement)
    const key = hadFocus && box.getRootNode().activeElement.dataset.key
    box.innerHTML = model.html
    if (hadFocus) {
      const buttons = [...box.querySelectorAll("button")].filter((button) => button.checkVisibility())
      ;(buttons.find((button) => button.dataset.key === key) ?? buttons[0])?.focus()
    }
  }
  box.addEventListener("click", (event) => {
    const key = event.target.closest("[data-key]")?.dataset.key
    if (key !== undefined) model.send_msg(key)
    if (!event.target.matches("[data-copy]")) return
    // A page on a class's network has no clipboard; the selection is then ready for Ctrl-C.
    const text = event.target.nextElementSibling
    getSelection().selectAllChildren(text)
    navigator.clipboard?.writeText(text.textContent).then(() => (event.target.textContent = "Copied"))
  })
  model.on("html", draw)
  draw()
  return dimWhileBusy(model, box)
}
