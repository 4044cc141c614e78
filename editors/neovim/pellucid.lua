vim.filetype.add({ extension = { hlsl = "hlsl" } })
local dap = require("dap")
dap.adapters.pellucid = { type = "executable", command = "pellucid", args = { "dap" } }
for _, language in ipairs({ "glsl", "hlsl", "shaderslang" }) do
  dap.configurations[language] = {
    { type = "pellucid", request = "launch", name = "Debug this shader", program = "${file}", stopOnEntry = true },
  }
end
