/** Strokes on a grid of 16 by 16. */
const PATHS = {
  add: "M8 3v10M3 8h10",
  camera: "M2 4.5h8.5v7H2zM10.5 7l3.5-2v6l-3.5-2",
  close: "M4 4l8 8M12 4l-8 8",
  compare: "M2 3h12v10H2zM8 3v10",
  copy: "M6 6h8v8H6zM10 3.5V2H2v8h1.5",
  down: "M4 6l4 4 4-4",
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M3 14h10",
  edit: "M3 13l.5-3L11 2.5 13.5 5 6 12.5z",
  ids: "M6.5 2.5l-1.5 11M11 2.5l-1.5 11M3 6h10.5M2.5 10H13",
  labels: "M2 4h8.5L14 8l-3.5 4H2zM5 8h4",
  left: "M10 4L6 8l4 4",
  list: "M2 4h12M2 8h12M2 12h12",
  marks: "M8 3a5 5 0 1 0 0 10A5 5 0 0 0 8 3M8 6.5v3M6.5 8h3",
  pause: "M5.5 3v10M10.5 3v10",
  play: "M4.5 2.5v11L13 8z",
  record: "M8 3a5 5 0 1 0 0 10A5 5 0 0 0 8 3",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 0 0 0 7H9",
  region: "M2 5.5V2h3.5M10.5 2H14v3.5M14 10.5V14h-3.5M5.5 14H2v-3.5",
  right: "M6 4l4 4-4 4",
  snapshot: "M2 5h2.5L6 3h4l1.5 2H14v8H2zM8 7a2 2 0 1 0 0 4a2 2 0 0 0 0-4",
  trails: "M2 13c4 0 1-6 7.5-7M12 3a2 2 0 1 0 0 4a2 2 0 0 0 0-4",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  up: "M4 10l4-4 4 4",
};
const SVG = "http://www.w3.org/2000/svg";

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
