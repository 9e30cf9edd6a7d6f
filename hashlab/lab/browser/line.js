export function render({ model, view }) {
  const notice = document.createElement("dialog")
  notice.innerHTML = `<h2>The connection to hashlab is lost</h2>
    <p>Start the server again if it has stopped. Your settings are in the address.</p>
    <button class="plain">Reload</button>`
  notice.lastChild.addEventListener("click", () => location.reload())
  notice.addEventListener("close", () => notice.showModal())
  view.model.document.on_event("connection_lost", () => notice.open || notice.showModal())
  document.documentElement.style.colorScheme = "light dark" // for what shows beyond the page
  // Replaced and not pushed: Back would show an old address over the same page.
  model.on("search", () => history.replaceState(null, "", model.search))
  return notice
}
