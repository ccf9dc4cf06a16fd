/**
 * Keeps the nodes and edges of each executable graph. The launch of a graph with branches has an operation for each node,
 * and a last one that follows them all. Work that cannot be matched with its node counts as that last one's, and so does
 * all the work of a graph that is one path.
 */
import { cached } from '../../common/collections.js';
import { readProcess } from '../../common/libc.js';
import type { Client } from '../../runtime/contract.js';
import { NodeType } from '../../runtime/order-protocol.js';
import type { KernelNode } from '../operation.js';
import { type Transfer, transferOf } from './transfers.js';

export interface GraphNode {
  readonly before: GraphNode[];
  /** A child graph's node has all that its own nodes have. */
  readonly kernels: KernelNode[];
  /** It frees the blocks at these addresses. */
  readonly frees: number[];
  readonly transfers: { readonly transfer: Transfer; readonly call?: number }[];
}

export interface Graph {
  readonly source: number;
  readonly nodes: Map<number, GraphNode>;
  readonly awaited: number[];
  readonly recorded: number[];
  hasHostNodes: boolean;
  /** Some node may copy or fill bytes that its `transfers` do not have. */
  hasOtherTransfers: boolean;
  /** Once it is known, this has the nodes with each after those that it follows, or none if there are no branches. */
  branches?: readonly GraphNode[];
}

interface MadeNode {
  readonly graph: number;
  readonly call: number;
  transfer?: Transfer;
}

/** Returns none if each node has to wait for the one before it. */
function sortedIfBranched(nodes: readonly GraphNode[]): GraphNode[] {
  const waiting = new Map(nodes.map((node) => [node, node.before.length]));
  const after = new Map<GraphNode, GraphNode[]>();
  for (const node of nodes) for (const each of node.before) cached(after, each, () => []).push(node);
  const sorted = nodes.filter(({ before }) => before.length === 0);
  let hasBranches = false;
  for (const [index, node] of sorted.entries()) {
    hasBranches ||= index < sorted.length - 1;
    for (const next of after.get(node) ?? []) {
      const left = (waiting.get(next) ?? 0) - 1;
      waiting.set(next, left);
      if (left === 0) sorted.push(next);
    }
  }
  return hasBranches ? sorted : [];
}

export class Graphs {
  private readonly executables = new Map<number, Graph>();
  /** HIP does not tell the range of every copy, nor where a node was made. */
  private readonly made = new Map<number, MadeNode>();
  /** The nodes and edges that a thread logs are of this graph. */
  private readonly open = new Map<number, Graph>();

  constructor(private readonly client: Client) {}

  get(executable: number): Graph | undefined {
    const graph = this.executables.get(executable);
    // An event may order two branches that no edge joins.
    const hasOwnEvent = graph?.awaited.some((event) => graph.recorded.includes(event));
    if (graph) graph.branches ??= hasOwnEvent ? [] : sortedIfBranched([...graph.nodes.values()]);
    return graph;
  }

  nodeMade([graph, node, to, from, bytes]: readonly number[], call: number): void {
    this.made.set(node, { graph, call, transfer: bytes > 0 ? transferOf([to, from, bytes]) : undefined });
  }

  nodeChanged([graph, node]: readonly number[]): void {
    this.made.delete(node);
    if (node === 0) for (const [key, made] of this.made) if (made.graph === graph) this.made.delete(key);
  }

  begin([executable, source]: readonly number[], threadId: number): void {
    const graph = {
      source,
      nodes: new Map(),
      awaited: [],
      recorded: [],
      hasHostNodes: false,
      hasOtherTransfers: false,
    };
    this.executables.set(executable, graph);
    this.open.set(threadId, graph);
  }

  addNode([handle, type, ...values]: readonly number[], name: string, threadId: number): void {
    const graph = this.open.get(threadId);
    if (!graph) return;
    const node = cached(graph.nodes, handle, () => ({ before: [], kernels: [], frees: [], transfers: [] }));
    if (type === NodeType.kernel) node.kernels.push(...this.kernelsOf(name, values));
    else if (type === NodeType.wait) graph.awaited.push(values[0]);
    else if (type === NodeType.record) graph.recorded.push(values[0]);
    else if (type === NodeType.other && values[0] !== 0) node.frees.push(values[0]);
    else if (type === NodeType.host) graph.hasHostNodes = true;
    else if (type === NodeType.copy || type === NodeType.fill || type === NodeType.other) {
      // HIP 5.2 has a type of its own for a copy of one dimension.
      const known = this.made.get(handle);
      const made = known?.graph === graph.source ? known : undefined;
      const transfer = made?.transfer ?? transferOf(type === NodeType.other ? [0, 0, 0] : values);
      if (transfer.written.length === 0) graph.hasOtherTransfers = true;
      else node.transfers.push({ transfer, call: made?.call });
    }
  }

  addEdge([from, to]: readonly number[], threadId: number): void {
    const [before, after] = [from, to].map((handle) => this.open.get(threadId)?.nodes.get(handle));
    if (before) after?.before.push(before);
  }

  kernelChanged([executable, handle]: readonly number[], threadId: number): void {
    const graph = this.executables.get(executable);
    const node = graph?.nodes.get(handle);
    node?.kernels.splice(0);
    if (graph && node) this.open.set(threadId, graph);
    else {
      // After hipGraphExecUpdate, the program goes on naming the nodes of the first graph.
      this.open.delete(threadId);
      this.changed([executable, 0]);
    }
  }

  /** What its nodes do is no longer known. */
  changed([executable, event]: readonly number[]): void {
    const graph = this.executables.get(executable);
    if (!graph) return;
    graph.branches = [];
    graph.hasOtherTransfers = true;
    if (event !== 0) for (const events of [graph.awaited, graph.recorded]) events.push(event);
  }

  destroyed([executable]: readonly number[]): void {
    this.executables.delete(executable);
  }

  private read(address: number, size: number): Uint8Array | undefined {
    const bytes = new Uint8Array(size);
    return address !== 0 && readProcess(this.client.pid ?? 0, address, bytes) ? bytes : undefined;
  }

  /** Several modules may have a kernel of one name. */
  private kernelsOf(name: string, [x, y, z, pointers]: readonly number[]): KernelNode[] {
    const found = this.client.loadedCode.flatMap(({ codeObject: { kernels, elf }, loadBias }) => {
      const kernel = kernels.find((each) => each.name === name);
      const symbol = kernel && elf.symbols.find((each) => each.name === kernel.symbol);
      return kernel && symbol ? [{ kernel, descriptor: loadBias + symbol.value }] : [];
    });
    const layout = found[0]?.kernel.args.filter(({ hidden }) => !hidden) ?? [];
    const args = layout.flatMap(({ offset, size }, index) => {
      const pointer = this.read(pointers && pointers + 8 * index, 8);
      const bytes = pointer && this.read(Number(new DataView(pointer.buffer).getBigUint64(0, true)), size);
      return bytes ? [{ offset, bytes }] : [];
    });
    if (found.length === 0 || args.length < layout.length) return [];
    return [{ descriptors: found.map(({ descriptor }) => descriptor), groupCounts: [x, y, z], args }];
  }
}
