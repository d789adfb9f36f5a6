// Turns dragging, pinching and the wheel into pans and zooms, and tells a click from a drag.

// `on` has pan(dx, dy), zoom(factor, x), hover(x, y, event) and choose(x, y, event), in the element's
// pixels, and open() for a double click.
function bindGestures(element, on) {
  const SLACK_PX = 4;
  const pointers = new Map();
  let travel = 0;
  const pointOf = ({clientX, clientY}) => {
    const {left, top} = element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };

  element.onpointerdown = (event) => {
    if (event.button !== 0) return;
    if (pointers.size === 0) travel = 0;
    pointers.set(event.pointerId, pointOf(event));
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = (event) => {
    const [x, y] = pointOf(event);
    if (!pointers.has(event.pointerId)) return on.hover(x, y, event);
    const [lastX, lastY] = pointers.get(event.pointerId);
    pointers.set(event.pointerId, [x, y]);
    travel += Math.abs(x - lastX) + Math.abs(y - lastY);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    const apart = (fromX) => Math.max(20, Math.abs(fromX - other[0]));
    // The browser scrolls for a finger that moves up or down.
    if (other) on.zoom(apart(x) / apart(lastX), other[0]);
    else on.pan(lastX - x, event.pointerType === 'touch' ? 0 : lastY - y);
  };
  element.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && travel < SLACK_PX) on.choose(...pointOf(event), event);
  };
  element.ondblclick = () => travel < SLACK_PX && on.open();
  element.onpointercancel = ({pointerId}) => pointers.delete(pointerId);
  element.onpointerleave = hideTooltip;

  // A plain wheel scrolls as everywhere else. A touchpad's pinch comes as a wheel with Ctrl.
  element.addEventListener('wheel', (event) => {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (event.ctrlKey || event.metaKey) on.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), pointOf(event)[0]);
    else if (sideways) on.pan(sideways, 0);
    else return;
    event.preventDefault();
  }, {passive: false});
}
