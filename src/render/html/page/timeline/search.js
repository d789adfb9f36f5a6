// The calls of a scene that a search finds.

// `spots` has them, the longest first. `rowsIn(band)` gives a lane's rows with those alone, and
// `after(spot, step)` the next one to visit.
function searchScene(scene, query) {
  const found = new Map(scene.parts.map((part) => [part, new Set(part.excerpt.search(query))]));
  const spots = [...found].flatMap(([part, calls]) => Array.from(calls, (call) => ({part, call})))
    .sort((a, b) => b.part.excerpt.duration(b.call) - a.part.excerpt.duration(a.call));
  const rows = new Map();
  return {
    spots,
    rowsIn(band) {
      if (!rows.has(band)) rows.set(band, band.lane.rows.map((row) => row.filter((call) => found.get(band.part).has(call))));
      return rows.get(band);
    },
    after(spot, step) {
      const place = spots.findIndex(({part, call}) => part === spot?.part && call === spot.call);
      return spots.at(place < 0 ? Math.min(step, 0) : (place + step) % spots.length);
    },
  };
}
