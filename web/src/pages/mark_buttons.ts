import type { StreamInfo } from "fovea/v1/catalog_pb";
import { ColumnRole, type TableInfo } from "fovea/v1/table_pb";

import { button, element } from "../dom";
import { columnWith } from "../results/tables";
import { changeRoute, currentRoute } from "../route";
import { DETAILS, type Details, tablesOn } from "../views/marks";

type Detail = keyof Details;

const hasIds = (table: TableInfo) => table.many && columnWith(table, ColumnRole.ID) !== undefined;
const hasLabels = (table: TableInfo) =>
  columnWith(table, ColumnRole.LABEL) !== undefined || (!table.many && table.name !== "");

const KINDS = {
  ids: { label: "Ids", title: "Number the tracked items", isIn: hasIds },
  labels: { label: "Labels", title: "Name the marks", isIn: hasLabels },
  trails: { label: "Trails", title: "Draw where the tracked items were", isIn: hasIds },
};

export function detailsInRoute(): Details {
  const { ids, labels, trails } = currentRoute();
  return { ids: ids !== "off", labels: labels !== "off", trails: trails !== "off" };
}

/** The buttons that turn ids, labels and trails on and off, where the marks on show have them. */
export class MarkButtons {
  private readonly buttons = new Map(DETAILS.map((detail) => [detail, toggleFor(detail)]));
  readonly root = element("div", { className: "mark-details" }, ...this.buttons.values());

  update(stream: StreamInfo, shown: string[], showsMarks: boolean): void {
    const tables = showsMarks ? shown.flatMap((output) => tablesOn(stream, output)) : [];
    const details = detailsInRoute();
    const singles = new Set(tables.filter(({ many }) => !many).map(({ stage }) => stage));
    for (const [detail, toggle] of this.buttons) {
      // Single marks of several stages carry their stages' names.
      toggle.hidden = !tables.some(KINDS[detail].isIn) && (detail !== "labels" || singles.size < 2);
      toggle.ariaPressed = String(details[detail]);
    }
  }
}

function toggleFor(detail: Detail): HTMLButtonElement {
  const { label, title } = KINDS[detail];
  const toggle = () => changeRoute({ [detail]: detailsInRoute()[detail] ? "off" : undefined });
  return button(label, toggle, { icon: detail, title });
}
