-- :Hashline turns: choosing a turn, and then what to do with it or with its session.
local requests = require('hashline.requests')

local M = {}

local function label(turn)
  local files = {}
  for _, change in ipairs(turn.changes) do
    files[change.uri] = true
  end
  local worktree = type(turn.worktree) == 'string' and ', in worktree ' .. turn.worktree or ''
  return vim.fn.strtrans(('%s  +%d -%d in %s  (%s, %s%s)'):format(
    turn.title ~= '' and turn.title or 'Turn ' .. turn.id,
    turn.added,
    turn.removed,
    requests.counted(vim.tbl_count(files), 'file'),
    turn.client,
    os.date('%H:%M', turn.time),
    worktree
  ))
end

--- The argument that names what was listed of these turns, and nothing that was written since.
local function argument_for(turns, scope)
  local parts = {}
  for _, turn in ipairs(turns) do
    for _, change in ipairs(turn.changes) do
      vim.list_extend(parts, change.parts)
    end
  end
  return vim.tbl_extend('error', scope, { workspace = turns[1].workspace, parts = parts })
end

--- Each is a title and a function.
local function actions_for(turn, all)
  local review = require('hashline.review')
  local siblings = vim.tbl_filter(function(other)
    return other.workspace == turn.workspace and other.session == turn.session
  end, all)
  local own = argument_for({ turn }, { turn = turn.id })
  local function show()
    review.list({ workspace = turn.workspace, turn = turn.id })
  end
  local function reject_with_reason()
    vim.ui.input({ prompt = 'Why? ' }, function(reason)
      if reason then
        review.decide('reject', vim.tbl_extend('error', own, { reason = reason }))
      end
    end)
  end
  local actions = { { 'Show its changes', show } }
  local function offer(what, argument)
    for _, verb in ipairs({ 'Keep', 'Reject', 'Stage' }) do
      table.insert(actions, {
        verb .. ' ' .. what,
        function()
          review.decide(verb:lower(), argument)
        end,
      })
    end
  end
  offer('this turn', own)
  table.insert(actions, { 'Reject this turn with a reason', reject_with_reason })
  if #siblings > 1 then
    local session = argument_for(siblings, { session = turn.session })
    offer(('all %d turns of this session'):format(#siblings), session)
  end
  return actions
end

function M.choose()
  local turns = requests.ask('hashline/turns').turns
  if #turns == 0 then
    return vim.notify('No turns are left to review.')
  end
  vim.ui.select(turns, { prompt = 'Turns', format_item = label }, function(turn)
    if not turn then
      return
    end
    local function title(action)
      return action[1]
    end
    local options = { prompt = label(turn), format_item = title }
    vim.ui.select(actions_for(turn, turns), options, function(action)
      if action then
        requests.explaining(action[2])
      end
    end)
  end)
end

return M
