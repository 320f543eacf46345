package cli

import (
	"path"
	"slices"
	"strings"
)

var (
	// launchers start a server without being one. Their subcommands are here too.
	launchers = []string{
		"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "deno", "node", "tsx", "uv", "uvx", "pipx", "poetry",
		"python", "py", "ruby", "java", "dotnet", "go", "docker", "podman", "env", "sh", "bash", "zsh", "cmd",
		"run", "exec", "dlx", "tool", "x",
	}
	// valueFlags are launchers' flags whose value is the next word, and is not the server.
	valueFlags = []string{
		"-e", "--env", "--env-file", "-v", "--volume", "--mount", "--name", "--network", "-w", "--workdir", "--user",
		"--platform", "--entrypoint", "-p", "--package", "--python", "--from", "--with", "--directory", "--project",
		"--registry", "--index-url", "-r", "--require", "--import", "--loader", "-cp",
	}
	// plainNames say nothing of which server it is, so a folder above is used.
	plainNames     = []string{"index", "main", "__main__", "server", "cli", "app", "mcp", "dist", "build", "bin", "src", "lib", "", ".", ".."}
	fileExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh", ".jar", ".dll", ".exe", ".cmd", ".bat"}
)

// serverName picks the word of a command by which a person would know the server.
func serverName(command []string) string {
	for i := 0; i < len(command); i++ {
		switch word := command[i]; {
		case slices.Contains(valueFlags, word):
			i++
		case strings.HasPrefix(word, "-"), word == "/c", strings.Contains(word, "="):
		case i > 0 && command[i-1] == "-c": // a script, which may hold anything
			return programName(command[0])
		case !slices.Contains(launchers, strings.TrimRight(programName(word), "0123456789.")):
			return programName(word)
		}
	}
	return programName(command[0])
}

// programName returns the last telling part of a path, package or image, without a version or extension.
func programName(word string) string {
	parts := strings.Split(strings.ReplaceAll(word, `\`, "/"), "/")
	for i, part := range slices.Backward(parts) {
		part = strings.TrimPrefix(part, "@")
		if version := strings.IndexAny(part, "@:"); version > 0 {
			part = part[:version]
		}
		if extension := path.Ext(part); slices.Contains(fileExtensions, strings.ToLower(extension)) {
			part = strings.TrimSuffix(part, extension)
		}
		if parts[i] = part; !slices.Contains(plainNames, part) {
			return part
		}
	}
	return parts[len(parts)-1]
}
