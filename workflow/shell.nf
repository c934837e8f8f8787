// Every value from a user reaches a task's script through these functions, as one quoted word.

def word(value) {
    "'" + value.toString().replace("'", "'\\''") + "'"
}

def words(values) {
    values.collect { value -> word(value) }.join(' ')
}

// `--name=value` for each value, `--name` for true, and nothing for an empty one or for false. The `=` keeps
// a leading dash a value.
def options(Map named) {
    named
        .collectMany { name, given ->
            def values = given instanceof Collection ? given : [given]
            values
                .findAll { value -> value != null && value != '' && value != false }
                .collect { value -> value instanceof Boolean ? "--${name}" : "--${name}=${word(value)}" }
        }
        .join(' ')
}

// A stage's options, from its entry of `stageSettings` and the files of that entry as the task has them.
def stageOptions(settings, staged) {
    def paths = staged instanceof List ? staged : [staged]
    options(settings.plain + [settings.filed, paths].transpose().collectEntries { pair -> pair })
}
