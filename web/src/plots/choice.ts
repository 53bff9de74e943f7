// Which plots the user has added and removed. The URL is the only place where that is kept.
import { changeRoute, currentRoute } from "../route";

/** Such as "left.a", "left.reflections.x" or, with the rows to show, "beads.x:3:7". */
export function addedPlots(): string[] {
  return listIn(currentRoute().plots);
}

/** The ids of the plots that a stream has by default, and that were removed. */
export function hiddenPlots(): string[] {
  return listIn(currentRoute().hide);
}

export function addPlot(id: string): void {
  changeRoute({ plots: fieldOf([...addedPlots(), id]) });
}

export function removePlot(id: string): void {
  const added = addedPlots();
  if (added.includes(id)) changeRoute({ plots: fieldOf(added.filter((each) => each !== id)) });
  else changeRoute({ hide: fieldOf([...hiddenPlots(), id]) });
}

export function resetPlots(): void {
  changeRoute({ plots: undefined, hide: undefined });
}

/** As in formulas, `_` stands for a space or a sign in a name. */
export function asWord(text: string): string {
  return text.trim().replace(/[^\p{L}\p{N}_-]/gu, "_");
}

function listIn(field = ""): string[] {
  return [...new Set(field.split(",").map((id) => id.trim()).filter(Boolean))];
}

function fieldOf(ids: string[]): string | undefined {
  return ids.length > 0 ? [...new Set(ids)].join(",") : undefined;
}
