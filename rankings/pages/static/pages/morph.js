// Brings an element's children into line with fresh ones, keeping the nodes that are there, so
// that a selection, a click under way and a screen reader's place all survive a refresh.
// An element marked data-kept is a script's own, and is left for that script to place.
export function morph(held, fresh) {
  const byId = new Map([...held.children].map((child) => [child.id, child]));
  let cursor = held.firstChild;
  for (const node of [...fresh.childNodes]) {
    if (cursor?.dataset?.kept) cursor = cursor.nextSibling;
    const alike = cursor && !cursor.id && cursor.nodeName === node.nodeName;
    const match = node.id ? byId.get(node.id) : alike && cursor;
    if (match && match === cursor) cursor = cursor.nextSibling;
    else held.insertBefore(match || node, cursor);
    if (match && !match.isEqualNode(node)) update(match, node);
  }
  while (cursor) {
    const stale = cursor;
    cursor = cursor.nextSibling;
    if (!stale.dataset?.kept) stale.remove();
  }
}

function update(held, fresh) {
  if (held.nodeType !== Node.ELEMENT_NODE) {
    held.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of held.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) held.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (held.getAttribute(name) !== value) held.setAttribute(name, value);
  }
  morph(held, fresh);
}
