// Draws the figures that the server describes. A colour written "@name" is the page's --name.
"use strict";

function draw(element, source) {
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const themed = (key, value) => {
    if (key === "colorscale") return value.map(([at, name]) => [at, colour(name.slice(1))]);
    return /color$/.test(key) && typeof value === "string" ? colour(value.slice(1)) : value;
  };
  const { data, layout } = JSON.parse(source, themed);
  const axis = { gridcolor: colour("line"), zeroline: false, automargin: true, fixedrange: true };
  element.style.minWidth = `${layout.meta?.least_width ?? 0}px`;
  return Plotly.react(
    element,
    data,
    {
      ...layout,
      xaxis: { ...axis, ...layout.xaxis, title: { standoff: 10, ...layout.xaxis.title } },
      yaxis: { ...axis, ticklabelstandoff: 6, ...layout.yaxis, title: { standoff: 16, ...layout.yaxis.title } },
      font: { family: getComputedStyle(document.body).fontFamily, color: colour("text"), size: 12 },
      paper_bgcolor: colour("surface"),
      plot_bgcolor: colour("surface"),
      margin: { t: 16, r: 16, b: 16, l: 16 },
      legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom", xref: "container", x: 0, traceorder: "normal" },
      showlegend: data[0].type !== "heatmap",
      hovermode: "closest",
    },
    { displayModeBar: false, responsive: true },
  );
}

for (const element of document.querySelectorAll(".chart")) {
  const source = element.querySelector("script").textContent;
  draw(element, source).then(() =>
    element.on("plotly_click", ({ points: [point] }) => point.customdata && location.assign(point.customdata)),
  );
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(element, source));
}
