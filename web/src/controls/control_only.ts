// The controls that change something on the daemon, which a view token finds disabled.
import { element } from "../dom";

const groups = new Set<WeakRef<HTMLFieldSetElement>>();
let isViewOnly = false;

/**
 * Wraps controls that need the control role, with all that is later put inside them. The wrapper
 * takes no part in the layout, and leaves each control's own `disabled` alone.
 */
export function controlOnly(...controls: Node[]): HTMLFieldSetElement {
  const properties = { className: "control-only", role: "none", disabled: isViewOnly };
  const group = element("fieldset", properties, ...controls);
  groups.add(new WeakRef(group));
  return group;
}

export function setViewOnly(viewOnly: boolean): void {
  isViewOnly = viewOnly;
  for (const reference of groups) {
    const group = reference.deref();
    if (!group) groups.delete(reference);
    else if (group.disabled !== viewOnly) group.disabled = viewOnly;
  }
}
