// The report: one file that holds its data, and works offline.
import { render } from 'preact';
import { type ReportedTool, type ReportIndex, TOOLS_IN_PACK } from '../migrate/report/report-format.js';
import { App } from './app.js';
import './styles/page.css';
import { REPORT_TABS } from './tool-view.js';

const textOf = (id: string): string => document.getElementById(id)?.textContent ?? '';

const index: ReportIndex = JSON.parse(textOf('data'));
const packs = new Map<number, Promise<ReportedTool[]>>();

function unpack(pack: number): Promise<ReportedTool[]> {
  const bytes = Uint8Array.from(atob(textOf(`pack-${pack}`)), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

async function load(name: string): Promise<ReportedTool> {
  const at = index.tools.findIndex((tool) => tool.name === name);
  const pack = Math.floor(at / TOOLS_IN_PACK);
  const tools = packs.get(pack) ?? unpack(pack);
  packs.set(pack, tools);
  const tool = (await tools)[at % TOOLS_IN_PACK];
  if (!tool) throw new Error(`This file is damaged: it lacks ${name}. Write it again with rpc2mcp report --force.`);
  return tool;
}

render(
  <App kind="report" index={index} load={load} tabs={REPORT_TABS} />,
  document.body.appendChild(document.createElement('div')),
);
