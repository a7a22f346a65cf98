// Entry point. Every control writes the view state to the URL fragment, and `renderView` renders from that state.

import { Map as MapLibre, NavigationControl, ScaleControl } from "./vendor/maplibre-gl.mjs";
import { fetchJson } from "./api.js";
import { Choropleth } from "./choropleth.js";
import { initControls, resolveSettings } from "./controls.js";
import { formatError, getElement } from "./dom.js";
import { hideDownloadForm } from "./download.js";
import { DrawControl } from "./draw.js";
import { initFileInput } from "./files.js";
import { computeBounds, formatBbox, getExteriorRings, intersectBounds } from "./geometry.js";
import { VECTOR_LAYER_IDS, addHatchImage, buildStyle, buildTileUrl } from "./layers.js";
import { renderError, showPanel } from "./panel.js";
import { ResultsController } from "./results.js";
import { initSearch } from "./search.js";
import { buildFileSelection, buildViewSelection } from "./selection.js";
import { UnitCache } from "./units.js";
import { EMPTY_AREA, parseCamera, readView, writeCamera, writeView } from "./view.js";

/** @typedef {import("./controls.js").ServiceMetadata} ServiceMetadata */

const loadingIndicator = getElement("loading-indicator", HTMLElement);
const notice = getElement("map-notice", HTMLElement);

/** @returns {Promise<ServiceMetadata>} */
async function fetchServiceMetadata() {
  /** @type {import("./api.js").ModelCard[]} */
  const models = (await fetchJson("v1/models")).models;
  const selectedModel = models.find(({ name }) => name === readView().model) ?? models[0];
  if (selectedModel.uploads_only) return { models, selectedModel };
  const model = selectedModel.name;
  const [imageryTileset, vectorTileset] = await Promise.all(
    ["imagery.json", "tiles.json"].map((path) => fetchJson(path, { model })),
  );
  // The map opens on the intersection of the units and the imagery, since either may extend far beyond the other.
  const { bounds } = await fetchJson("tiles.json", { model, layers: vectorTileset.vector_layers[0].id });
  const initialBounds = intersectBounds(bounds, imageryTileset.bounds) ?? bounds;
  return { models, selectedModel, imageryTileset, vectorTileset, initialBounds };
}

/** @param {ServiceMetadata} metadata */
async function createMap(metadata) {
  const map = new MapLibre({
    container: "map",
    style: buildStyle(metadata, resolveSettings(readView(), metadata).parameters),
    ...(parseCamera(readView().at) ?? {
      bounds: metadata.initialBounds ?? [-180, -60, 180, 75],
      fitBoundsOptions: { padding: 20 },
    }),
    maxZoom: 18,
    maxPitch: 0,
    dragRotate: false,
    attributionControl: false,
    locale: { "Map.Title": "Map. Arrow keys move it, and Enter chooses or marks the point in the middle." },
  });
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  map.addControl(new NavigationControl({ showCompass: false })).addControl(new ScaleControl(), "bottom-right");
  map.on("moveend", () => writeCamera(map));

  let errorMessage = "";
  map.on("movestart", () => (errorMessage = ""));
  map.on("error", ({ error }) => (errorMessage = `Part of the map is missing. ${formatError(error)}`));
  map.on("dataloading", () => (loadingIndicator.hidden = false));
  map.on("idle", () => {
    const cellSource = map.getSource("cells");
    const isBelowCellZoom =
      cellSource && map.getLayoutProperty("cells", "visibility") !== "none" && map.getZoom() < cellSource.minzoom;
    // Raster tiles are half the size of vector tiles (+1), and their zoom is rounded to the nearest integer (+0.5).
    const isBelowImageryZoom = metadata.imageryTileset && map.getZoom() + 1.5 < metadata.imageryTileset.minzoom;
    const missingLayer = isBelowImageryZoom ? "imagery" : isBelowCellZoom ? "cells" : "";
    notice.textContent = errorMessage || (missingLayer && `Zoom in to see the ${missingLayer}.`);
    [loadingIndicator.hidden, notice.hidden] = [true, !notice.textContent];
  });
  await map.once("style.load");
  addHatchImage(map);
  return map;
}

async function startApp() {
  const metadata = await fetchServiceMetadata();
  const { models, selectedModel } = metadata;
  const map = await createMap(metadata);
  const [choropleth, unitCache] = [new Choropleth(map), new UnitCache()];
  let settings = resolveSettings(readView(), metadata);
  /** The only state that is not in the URL. @type {import("./selection.js").Selection | null} */
  let fileSelection = null;

  /** @param {boolean} shouldFitCamera */
  function renderView(shouldFitCamera = false) {
    const [view, previousParameters] = [readView(), settings.parameters];
    // Layers, years and bounds depend on the model, so a change of model reloads the page.
    if (view.model !== selectedModel.name && models.some(({ name }) => name === view.model)) location.reload();
    settings = resolveSettings(view, metadata);
    for (const sourceId of ["imagery", ...VECTOR_LAYER_IDS]) {
      const source = /** @type {import("maplibre-gl").VectorTileSource | undefined} */ (map.getSource(sourceId));
      const tileUrl = buildTileUrl(sourceId, settings.parameters);
      if (tileUrl !== buildTileUrl(sourceId, previousParameters)) source?.setTiles([tileUrl]);
    }
    results.showSelection(fileSelection ?? buildViewSelection(view), settings, shouldFitCamera);
  }

  /** @type {(area: import("./view.js").AreaSelector, shouldFitCamera?: boolean) => void} */
  function selectArea(area, shouldFitCamera = true) {
    fileSelection = null;
    writeView({ ...EMPTY_AREA, ...area }, { pushHistory: true });
    renderView(shouldFitCamera);
  }

  /** @param {import("maplibre-gl").Point} point */
  function selectFeatureAt(point) {
    const feature = choropleth.getFeatureAt(point);
    if (fileSelection) return feature && results.selectFeature(Number(feature.id));
    if (!feature) return selectArea({});
    if (settings.layerId === "cells") {
      return selectArea({ bbox: formatBbox(computeBounds(getExteriorRings(feature.geometry).flat())) }, false);
    }
    selectArea({ [settings.layerId === "districts" ? "district" : "municipality"]: feature.properties.code }, false);
  }

  /** @param {File[]} files */
  async function selectFiles(files) {
    try {
      fileSelection = await buildFileSelection(files, fileSelection?.parameters.bbox ?? readView().bbox);
      writeView(EMPTY_AREA, { pushHistory: true });
      renderView(true);
    } catch (error) {
      hideDownloadForm();
      showPanel({ title: files[0].name, onClose: () => renderView() }, renderError(error));
    }
  }

  const results = new ResultsController(map, choropleth, unitCache, selectedModel.extra_columns, selectArea);
  new DrawControl(map, (area) => selectArea(area, false), selectFeatureAt);
  initFileInput(selectFiles, () => renderView());
  initControls((changes) => {
    writeView(changes);
    renderView();
  });
  if (settings.hasUnits) {
    const fetchEntries = () => unitCache.fetchSearchEntries(settings.parameters, choropleth);
    initSearch(fetchEntries, ({ level, code }) => selectArea({ [level]: code }));
  }
  addEventListener("popstate", () => {
    const camera = parseCamera(readView().at);
    fileSelection = null;
    renderView(!camera);
    if (camera) map.jumpTo(camera);
  });
  renderView(!readView().at);
}

startApp().catch((error) => {
  loadingIndicator.hidden = true;
  showPanel(
    { title: "The map could not start" },
    renderError(error, () => location.reload()),
  );
});
