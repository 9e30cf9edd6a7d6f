// HTML from the server, whose buttons send their keys and keep the focus when it is replaced.

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity }
const DOUBLE_CLICK_MS = 500

// Replace only what has changed, which spares the browser the layout of the rest.
function patch(old, fresh) {
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]]
  if (before.length !== after.length) return old.replaceChildren(...after)
  before.forEach((node, i) => {
    if (node.isEqualNode(after[i])) return
    // A row of new results starts at its first one again, however far it was scrolled.
    if (node.role !== "toolbar" && node.cloneNode().isEqualNode(after[i].cloneNode())) patch(node, after[i])
    else node.replaceWith(after[i])
  })
}

export function render({ model }) {
  const box = document.createElement("div")
  let last = {}
  const rows = () => [...box.querySelectorAll("[role=toolbar]")]
  const draw = () => {
    const focused = box.getRootNode().activeElement
    const [hadFocus, hadMenu] = [box.contains(focused), box.querySelector(":popover-open")]
    const row = rows().findIndex((one) => one.contains(focused))
    patch(box, Object.assign(document.createElement("template"), { innerHTML: model.html }).content)
    if (hadMenu) box.querySelector("[popover]").showPopover()
    if (!hadFocus) return
    const buttons = [...(rows()[row] ?? box).querySelectorAll("button:enabled")].filter((one) => one.checkVisibility())
    ;(buttons.find((one) => one.dataset.key === focused.dataset.key) ?? buttons[0])?.focus({ preventScroll: true })
  }
  box.addEventListener("click", (event) => {
    const pressed = event.target.closest("[data-key]")
    // By the second half of a double click, another button may have taken the first one's place.
    // Firefox then counts from one again, so the time and the place have to tell.
    const { timeStamp, x, y, detail } = event
    const isSoonAndNear = timeStamp - last.timeStamp < DOUBLE_CLICK_MS && Math.hypot(x - last.x, y - last.y) < 5
    const isSecond = detail > 1 || (detail === 1 && isSoonAndNear)
    last = { timeStamp, x, y }
    if (pressed && (!isSecond || "repeats" in pressed.dataset)) model.send_msg(pressed.dataset.key)
    // And a menu waits for that half, which would otherwise hit what lies under it.
    if (pressed?.closest("[popover]")) setTimeout(() => box.querySelector(":popover-open")?.hidePopover(), DOUBLE_CLICK_MS)
    if (!event.target.matches("[data-copy]")) return
    // A page on a class's network has no clipboard; the selection is then ready for Ctrl-C.
    const text = event.target.nextElementSibling
    getSelection().selectAllChildren(text)
    navigator.clipboard?.writeText(text.textContent).then(() => (event.target.textContent = "Copied"))
  })
  // A row of buttons is one stop for Tab, and the arrow keys move along it.
  box.addEventListener("keydown", (event) => {
    const buttons = [...(event.target.closest("[role=toolbar]")?.children ?? [])]
    if (event.key === "Tab") buttons.forEach((one) => (one.tabIndex = one === event.target ? 0 : -1))
    if (!buttons.length || !(event.key in STEPS)) return
    event.preventDefault()
    buttons[Math.min(Math.max(buttons.indexOf(event.target) + STEPS[event.key], 0), buttons.length - 1)].focus()
  })
  box.addEventListener("focusout", ({ target, relatedTarget }) => {
    const row = target.closest("[role=toolbar]")
    if (!row || row.contains(relatedTarget)) return
    ;[...row.children].forEach((one, i) => (one.tabIndex = i ? -1 : 0))
    row.scrollLeft = 0
  })
  model.on("html", draw)
  model.on("msg:custom", () => box.scrollIntoView())
  draw()
  return dimWhileBusy(model, box)
}
