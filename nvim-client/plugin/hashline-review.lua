if vim.g.loaded_hashline_review or vim.fn.has('nvim-0.11') == 0 then
  return
end
vim.g.loaded_hashline_review = true

vim.api.nvim_create_user_command('Hashline', function(given)
  require('hashline.review').run(given)
end, {
  desc = 'Review what agents changed, and comment on lines',
  nargs = '+',
  range = true,
  complete = function(word, line)
    return require('hashline.review').complete(word, line)
  end,
})

for _, action in ipairs({ 'next', 'previous', 'preview', 'keep', 'reject', 'turns', 'thread' }) do
  vim.keymap.set('n', ('<Plug>(hashline-%s)'):format(action), function()
    require('hashline.review').run({ fargs = { action }, range = 0, repeats = vim.v.count1 })
  end, { desc = 'Hashline review: ' .. action })
end

local group = vim.api.nvim_create_augroup('hashline-review', {})
local function on(events, callback)
  vim.api.nvim_create_autocmd(events, { group = group, callback = callback })
end

on({ 'LspAttach', 'LspDetach' }, function(event)
  local client = vim.lsp.get_client_by_id(event.data.client_id)
  if client and client.name == 'hashline' then
    vim.schedule(function()
      require('hashline.review_marks').refresh(event.buf)
    end)
  end
end)
on({ 'ColorScheme', 'OptionSet' }, function(event)
  local is_theme = event.event == 'ColorScheme' or event.match == 'background'
  if is_theme and package.loaded['hashline.review_marks'] then
    require('hashline.review_marks').define_highlights()
  end
end)
