(redirected_statement body: (function_definition name: (_) @name body: (_) @body)) @function
(function_definition name: (_) @name body: (_) @body) @function
(program (variable_assignment name: (variable_name) @name @signature) @variable)
(program (declaration_command (variable_assignment name: (variable_name) @name @signature)) @variable)

((command name: (_) @_source . argument: (_) @import) (#any-of? @_source "source" "."))

(comment) @comment
