/* What `pgo` profiles Lua on. It shares no script with the driver that is timed. */
#include <stdio.h>
#include "lauxlib.h"
#include "lualib.h"

static const char *const scripts[] = {
    "local function queens(n, row, cols, up, down) if row > n then return 1 end local found = 0\n"
    "  for c = 1, n do if not (cols[c] or up[row + c] or down[row - c + n]) then\n"
    "    cols[c], up[row + c], down[row - c + n] = true, true, true\n"
    "    found = found + queens(n, row + 1, cols, up, down)\n"
    "    cols[c], up[row + c], down[row - c + n] = false, false, false end end return found end\n"
    "local function ack(m, n) if m == 0 then return n + 1 elseif n == 0 then return ack(m - 1, 1) end\n"
    "  return ack(m - 1, ack(m, n - 1)) end\n"
    "local function moves(n) if n <= 1 then return 1 end return moves(n - 1) + 1 + moves(n - 1) end\n"
    "assert(queens(8, 1, {}, {}, {}) == 92 and ack(2, 200) == 403 and moves(17) == 131071)",

    "local inside = 0 for y = -1, 1, .02 do for x = -2, .5, .02 do local a, b, i = 0., 0., 0\n"
    "  while i < 30 and a * a + b * b < 4 do a, b, i = a * a - b * b + x, 2 * a * b + y, i + 1 end\n"
    "  if i == 30 then inside = inside + math.abs(math.floor(a)) + math.max(math.sin(b), 0) / 2 end end end\n"
    "local function matrix(n, f) local m = {} for i = 1, n do local r = {} m[i] = r\n"
    "  for j = 1, n do r[j] = f(i, j) end end return m end\n"
    "local a = matrix(50, function(i, j) return i / j end)\n"
    "matrix(50, function(i, j) local s = 0 for k = 1, #a do s = s + a[i][k] * a[k][j] end return s end)",

    "local Account = {} Account.__index = Account\n"
    "Account.__lt = function(a, b) return a.balance < b.balance end\n"
    "function Account.new(id) return setmetatable({id = id, balance = id * 37 % 1009 / 4, history = {}}, Account) end\n"
    "function Account:pay(to, sum) if sum > self.balance then error({code = 1}) end\n"
    "  self.balance, to.balance = self.balance - sum, to.balance + sum\n"
    "  table.insert(self.history, {to.id, sum}) if #self.history > 8 then table.remove(self.history, 1) end end\n"
    "local all = {} for i = 1, 3000 do all[i] = Account.new(i) end\n"
    "for round = 1, 12 do for i, account in ipairs(all) do\n"
    "  pcall(account.pay, account, all[(i * round) % #all + 1], 5.5) end end table.sort(all)",

    "local function insert(node, key) if not node then return {key = key} end\n"
    "  if key < node.key then node.left = insert(node.left, key) else node.right = insert(node.right, key) end\n"
    "  return node end\n"
    "local function walk(node) if node then walk(node.left) coroutine.yield(node.key) walk(node.right) end end\n"
    "local seed = 7 for round = 1, 6 do local root, keys, list = nil, {}, nil\n"
    "  for i = 1, 4000 do seed = seed ~ (seed << 13) seed = seed ~ (seed >> 7) keys[#keys + 1] = seed & 0xfffff\n"
    "    root = insert(root, keys[i]) end\n"
    "  table.sort(keys) local i = 0\n"
    "  for key in coroutine.wrap(function() walk(root) end) do i = i + 1 assert(keys[i] == key) end\n"
    "  for k = 1, 25000 do list = {k, k % 50 ~= 0 and list or {}} end end",

    "local names, lines = {'north', 'harbour', 'mill', 'eastgate', 'quay', 'orchard', 'lane'}, {}\n"
    "for i = 1, 12000 do lines[i] = string.format('%d,%s %s,%5.2f', i, names[i % 7 + 1], names[i % 5 + 1] .. i % 300, i / 7) end\n"
    "local csv, totals, order = table.concat(lines, '\\n'), {}, {}\n"
    "for id, name, price in csv:gmatch('(%d+),([%w ]+),%s*([%d.]+)') do\n"
    "  totals[name] = (totals[name] or 0) + tonumber(price) + #tostring(id) end\n"
    "for name in pairs(totals) do table.insert(order, name:upper():sub(2) .. name:byte(1)) end\n"
    "table.sort(order, function(a, b) return a > b end)\n"
    "assert(csv:gsub('%l+', {mill = 'MILL'}):gsub('%s', '_'):gsub('^.', string.rep('x', 3)):find('quay', 1, true))",

    "for i = 1, 1200 do local source = 'local n, seen = ..., {name = \"f' .. i .. '\"} '\n"
    "  .. 'local function step(v) if v % 2 == 0 then return v // 2 else return 3 * v + 1 end end '\n"
    "  .. 'while n ~= 1 and #seen < 12 do seen[#seen + 1] = n n = step(n) end '\n"
    "  .. 'for k, v in next, seen do n = n + 1 end return select(\"#\", table.unpack(seen))'\n"
    "  assert(load(source))(i) end",
};

int main(void) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++)
        if (luaL_dostring(lua, scripts[i])) return puts(lua_tostring(lua, -1)), 1;
    lua_close(lua);
    return 0;
}
