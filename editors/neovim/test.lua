-- Usage: nvim --headless --clean -l editors/neovim/test.lua PATH_TO_SURELY

local plugin = vim.fs.dirname(vim.fs.abspath(arg[0]))
local binary = vim.fs.abspath(assert(arg[1], 'give the path of the surely binary'))
local models = vim.fs.joinpath(plugin, '../../tests/lsp/models')

local folder = vim.fn.tempname() .. ' modèles'
vim.fn.mkdir(folder)
for name in vim.fs.dir(models) do
  assert(vim.uv.fs_copyfile(vim.fs.joinpath(models, name), vim.fs.joinpath(folder, name)))
end
vim.fn.chdir(folder)

vim.opt.runtimepath:prepend(plugin)
vim.cmd.syntax('on')
vim.cmd.runtime('ftdetect/surely.lua')
vim.lsp.config('surely', { cmd = { binary, 'lsp' } })
vim.cmd.runtime('plugin/surely.lua')

local function await(what, condition)
  assert(vim.wait(60000, condition, 20), 'waited in vain for ' .. what)
  print('ok: ' .. what .. '\n')
end

local function open(name, filetype, word, colour)
  vim.cmd.edit(name)
  assert(vim.bo.filetype == filetype, name .. ' has the type ' .. vim.bo.filetype)
  local line, column = unpack(vim.fn.searchpos('\\<' .. word .. '\\>', 'cw'))
  local found = vim.fn.synIDattr(vim.fn.synID(line, column, 1), 'name')
  assert(found == colour, word .. ' is coloured as ' .. found)
  await('the server in ' .. name, function()
    return #vim.lsp.get_clients({ bufnr = 0, name = 'surely' }) == 1
  end)
end

local function hint(pattern)
  return function()
    return vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):any(function(found)
      return found.inlay_hint.label:find(pattern) ~= nil
    end)
  end
end

local function violation()
  return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
    return diagnostic.code == 'violated'
  end)
end

open('gate.sure', 'sure', 'automaton', 'sureDeclaration')
vim.cmd('%substitute/LOWERING = 4/LOWERING = 6/')
vim.cmd.write()
await('a violation', violation)
assert(vim.fn.getline(violation().lnum + 1):find('^check safe'), 'the violation is not at its check')
vim.cmd('%substitute/LOWERING = 6/LOWERING = 4/')
await('a stale verdict', hint('stale'))
vim.cmd.write()
await('the mended check to hold', hint('holds'))
await('the violation to go', function()
  return violation() == nil
end)

open('coin.props', 'prism', 'P', 'prismProperty')
vim.cmd.write()
await('a probability', hint('0%.5'))

for _, name in ipairs({ 'a.dtmc', 'a.ctmc', 'a.mdp' }) do
  assert(vim.filetype.match({ filename = name }) == 'prism', name .. ' is not taken for a PRISM model')
end

open('pump.cfg', 'phaver', 'reachable', 'phaverCommand')
vim.cmd.write()
await("the answer to a script's query", hint('false'))

open('ramp.cfg', 'spaceex', 'ramp', 'CfgValues')
vim.cmd.write()
await('a SpaceEx verdict', hint('holds'))
