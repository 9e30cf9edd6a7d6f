addEventListener("DOMContentLoaded", () => {
  for (const formula of document.querySelectorAll(".formula")) {
    katex.render(formula.textContent, formula, { displayMode: formula.tagName === "DIV" })
  }
  for (const place of document.querySelectorAll("[data-figure]")) {
    const { data, layout } = JSON.parse(place.dataset.figure)
    Plotly.newPlot(place, data, { height: 400, ...layout }, { displayModeBar: false, responsive: true })
  }
})
