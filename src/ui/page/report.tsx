// The report: one file that holds its data, and works offline.
import { render } from 'preact';
import { type ReportedTool, type ReportIndex, TOOLS_IN_PACK } from '../../commands/report/report-format.js';
import { App } from './app.js';
import './styles/page.css';
import { REPORT_TABS } from './tool-view.js';

/** The JSON in one of the page's data elements, plain or compressed. */
async function readData<Data>(id: string): Promise<Data> {
  const element = document.getElementById(id);
  const text = element?.textContent ?? '';
  if (element?.getAttribute('type') === 'application/json') return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

const packs = new Map<number, Promise<ReportedTool[]>>();

function Report({ index }: { index: ReportIndex }) {
  const load = async (name: string): Promise<ReportedTool> => {
    const at = index.tools.findIndex((tool) => tool.name === name);
    const pack = Math.floor(at / TOOLS_IN_PACK);
    const tools = packs.get(pack) ?? readData<ReportedTool[]>(`pack-${pack}`);
    packs.set(pack, tools);
    const tool = (await tools)[at % TOOLS_IN_PACK];
    if (!tool) throw new Error(`This file is damaged: it lacks ${name}. Write it again with rpc2mcp report --force.`);
    return tool;
  };
  return <App kind="report" index={index} load={load} tabs={REPORT_TABS} />;
}

void readData<ReportIndex>('data').then((index) =>
  render(<Report index={index} />, document.body.appendChild(document.createElement('div'))),
);
