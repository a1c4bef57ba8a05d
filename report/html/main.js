// Puts the page together: the verdict first, then the findings, the pictures and the paperwork.

let report = null;
/** Null without a spec. */
let fabric = null;
let marks = null;

/** The page follows the system's choice of light or dark, until this is pressed. */
function themeButton() {
  const {dataset} = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');
  const button = el('button', {onclick: () => paint(dataset.theme !== 'dark')});
  function paint(dark) {
    dataset.theme = dark ? 'dark' : 'light';
    button.textContent = dark ? 'Light' : 'Dark';
  }
  system.addEventListener('change', () => paint(system.matches));
  paint(system.matches);
  return button;
}

function verdict() {
  const mark = report.findings && worst(report.findings, ({severity}) => severity === 'info' ? undefined : severity);
  const figure = ({label, value, note: words}) =>
    el('div', {}, el('dt', {}, label), el('dd', {}, el('strong', {}, value), words && el('span', {}, words)));
  return el('section', {id: 'verdict'},
    el('div', {class: `headline ${mark ?? ''}`},
      el('p', {class: 'kicker'}, chip(mark),
        [`weft ${report.kind}`, report.name, report.taken && `evidence of ${report.taken}`]
        .filter(Boolean).join(' · ')),
      el('h1', {class: report.headline.length > 70 ? 'long' : undefined}, report.headline)),
    report.comparison && conclusionCards(report.comparison),
    report.figures.length > 0 && el('dl', {class: 'figures'}, report.figures.map(figure)),
    paged(el('ul', {class: 'plain'}), report.warnings,
      text => el('li', {}, chip('warning', 'Warning'), el('bdi', {}, text)), 5),
    !fabric && report.findings && note('There is no spec, so there is no picture of the fabric.'));
}

function sections() {
  if (report.repairs?.length) workOrders = repairOrders();
  if (report.kind === 'plan' && fabric.links.length) workOrders = pullOrders();
  return [report.comparison && measuresSection(report.comparison), report.comparison &&
    standingsSection(report.comparison),
    report.simulation && [deadlockSection, overTimeSection, victimsSection].map(make => make(report.simulation)),
    report.acceptance && acceptanceSections(report.acceptance),
    report.findings?.length > 0 && findingsSection(), fabric?.links.length > 0 && topologySection(),
    fabric?.racks.some(rack => rack.devices.length) && hallSection(), workOrders && workSection(),
    ...report.tables.filter(({rows}) => rows.length).map(({title, head, rows, note: words}, i) =>
      section(`table-${i + 1}`, title, table(head, rows), words && note(words)))].flat().filter(Boolean);
}

function start() {
  const read = id => JSON.parse(document.getElementById(id)?.textContent ?? 'null');
  report = read('report-data');
  const columns = read('fabric-data');
  fabric = columns && new Fabric(columns);
  marks = new Marks(report.findings ?? []);
  if (report.simulation) markSimulation(report.simulation);
  document.title = [report.name, `weft ${report.kind}`].filter(Boolean).join(' · ');
  const parts = sections();
  fill(document.body, {}, [sharedShapes(),
    el('header', {}, sectionLink('verdict', 'weft', {class: 'brand'}),
      el('nav', {}, parts.map(part => sectionLink(part.id, part.firstChild.textContent))),
      (fabric || report.findings) && searchBox(), themeButton()),
    el('div', {class: 'columns'}, el('main', {}, verdict(), parts),
      el('aside', {id: 'panel', tabindex: -1, 'aria-label': 'Details', hidden: true}))]);
  addEventListener('popstate', followAddress);
  ignoreSecondClicks();
  if (!workOrders && !report.acceptance) addEventListener('beforeprint', unfoldForPrint);
  addEventListener('keydown', event => {
    if (event.key === 'Escape') dismissPanel();
    // Closing the panel puts the focus back in the search box, and no name starts with a slash.
    if (event.key === '/' && !event.target.selectionStart) {
      event.preventDefault();
      document.getElementById('search')?.focus();
    }
  });
  followAddress();
}
