"use strict";

// Draws a control-flow graph in layers. `blocks` is a list of [name, successor indices], entry first.
function drawGraph(blocks) {
  const [nodeHeight, layerGap, nodeGap, letterWidth, margin] = [18, 22, 14, 6.7, 44];
  const order = reversePostorder(blocks);
  const nodes = new Map(order.map((index, rank) => [index, { name: blocks[index][0], rank, layer: 0, above: [] }]));
  const edges = order.flatMap((from) => [...new Set(blocks[from][1])].map((to) => [nodes.get(from), nodes.get(to)]));

  // A block lies below all its predecessors, except along an edge that closes a cycle.
  for (const [from, to] of edges.filter(([from, to]) => to.rank > from.rank)) {
    to.layer = Math.max(to.layer, from.layer + 1);
    to.above.push(from);
  }
  const layers = [];
  for (const node of nodes.values()) (layers[node.layer] ??= []).push(node);

  // Within a layer, blocks stand as near as they can to the middle of their predecessors.
  const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / (numbers.length || 1);
  for (const layer of layers) {
    for (const node of layer) {
      node.width = node.name.length * letterWidth + 12;
      node.wanted = mean(node.above.map((other) => other.x));
      node.y = 8 + node.layer * (nodeHeight + layerGap);
    }
    layer.sort((first, second) => first.wanted - second.wanted);
    let free = -Infinity;
    for (const node of layer) {
      node.x = Math.max(node.wanted, free + node.width / 2);
      free = node.x + node.width / 2 + nodeGap;
    }
    const drift = mean(layer.map((node) => node.x - node.wanted));
    for (const node of layer) node.x -= drift;
  }

  const all = [...nodes.values()];
  const left = all.reduce((least, node) => Math.min(least, node.x - node.width / 2), 0) - margin;
  const width = all.reduce((most, node) => Math.max(most, node.x + node.width / 2), 0) + margin - left;
  const height = layers.length * (nodeHeight + layerGap);
  const svg = shape(null, "svg", { width, height, viewBox: `${left} 0 ${width} ${height}` });
  for (const [from, to] of edges) {
    const isBack = to.rank <= from.rank;
    shape(svg, "path", { d: route(from, to, isBack, nodeHeight, margin - 6), class: isBack ? "back" : "" });
  }
  for (const { name, x, y, width } of all) {
    const group = shape(svg, "g", { class: "name", "data-name": name });
    shape(group, "rect", { x: x - width / 2, y, width, height: nodeHeight, rx: 3 });
    shape(group, "text", { x, y: y + nodeHeight / 2 }).textContent = name;
  }
  return svg;
}

// Back edges swing out to the right, and edges that skip a layer to the left. Each ends in an arrowhead.
function route(from, to, isBack, nodeHeight, swing) {
  if (isBack) {
    const [startX, endX] = [from.x + from.width / 2, to.x + to.width / 2];
    const [startY, endY, out] = [from.y + nodeHeight - 4, to.y + 4, Math.max(startX, endX) + swing];
    return `M${startX} ${startY} C${out} ${startY} ${out} ${endY} ${endX} ${endY} m5 -3 l-5 3 l5 3`;
  }
  const [startY, bend] = [from.y + nodeHeight, to.layer > from.layer + 1 ? 2 * swing : 0];
  return `M${from.x} ${startY} C${from.x - bend} ${startY + 12} ${to.x - bend} ${to.y - 14} ${to.x} ${to.y} m-3 -5 l3 5 l3 -5`;
}

function reversePostorder(blocks) {
  const [finished, seen, stack] = [[], new Set([0]), [[0, [...blocks[0][1]]]]];
  while (stack.length > 0) {
    const next = stack.at(-1)[1].pop();
    if (next === undefined) {
      finished.push(stack.pop()[0]);
    } else if (!seen.has(next)) {
      seen.add(next);
      stack.push([next, [...blocks[next][1]]]);
    }
  }
  return finished.reverse();
}

function shape(parent, tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  parent?.append(made);
  return made;
}
