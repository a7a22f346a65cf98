no area:
  status: 400
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 400, detail: <text>}
reversed box:
  status: 400
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 400, detail: <text>}
two areas:
  status: 400
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 400, detail: <text>}
unknown parameter:
  status: 400
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 400, detail: <text>}
unknown property:
  status: 400
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 400, detail: <text>}
unknown municipality:
  status: 404
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 404, detail: <text>}
unknown model:
  status: 404
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 404, detail: <text>}
unknown year:
  status: 404
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 404, detail: <text>}
too many cells:
  status: 413
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 413, detail: <text>}
point without radius:
  status: 422
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 422, detail: <text>}
invalid geojson:
  status: 400
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 400, detail: <text>}
unknown path:
  status: 404
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 404, detail: <text>}
unsupported method:
  status: 405
  headers: {content-type: application/problem+json, allow: 'GET,HEAD'}
  body: {type: 'about:blank', title: <text>, status: 405, detail: <text>}
unknown collection:
  status: 404
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 404, detail: <text>}
unknown process:
  status: 404
  headers: {content-type: application/problem+json}
  body: {type: 'http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0/no-such-process', title: <text>, status: 404,
    detail: <text>}
unknown job:
  status: 404
  headers: {content-type: application/problem+json}
  body: {type: 'http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0/no-such-job', title: <text>, status: 404, detail: <text>}
invalid tile:
  status: 400
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 400, detail: <text>}
