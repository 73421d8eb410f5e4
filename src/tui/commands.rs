//! The one table of commands. Keys, the footer, the help and the palette all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::editor::{Action, Motion};
use super::{bench, learn};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Pane {
    Devices,
    Editor,
    #[strum(to_string = "Build log")]
    Log,
    Run,
    Compare,
    Bench,
    /// The Learn tab has these two, and the editor.
    Lesson,
    Answer,
}

impl Pane {
    /// A tab takes the whole screen.
    pub fn is_tab(self) -> bool {
        matches!(self, Self::Compare | Self::Bench)
    }
}

pub const PANES: [Pane; 4] = [Pane::Devices, Pane::Editor, Pane::Log, Pane::Run];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Run,
    Repeat,
    PinTiming,
    Build,
    ToggleRaces,
    FailureMap,
    Cancel,
    NextFinding,
    PreviousFinding,
    RawLog,
    EditOptions,
    WriteLaunch,
    SaveBuffer,
    ResetLaunch,
    Save,
    SaveAs,
    Open,
    New,
    Close,
    NextFile,
    PreviousFile,
    NextPane,
    PreviousPane,
    Focus(Pane),
    Zoom,
    Help,
    Palette,
    Quit,
    Find,
    FindNext,
    FindPrevious,
    Replace,
    GoToLine,
    Complete,
    GoToDefinition,
    Mend,
    ExplainLog,
    Doctor,
    Reduce,
    Copy,
    Cut,
    Paste,
    Edit(Action),
    Move(Motion),
    /// Enter, on whatever a list has selected.
    Activate,
    Details,
    SearchDevices,
    RefreshDevices,
    ToggleCompare,
    RunEverywhere,
    AddColumn,
    RemoveColumn,
    ToggleTarget,
    ToggleDifferences,
    SearchProperties,
    Export,
    SwitchComparison,
    ToggleBench,
    Bench(bench::Action),
    ToggleLearn,
    Learn(learn::Action),
    Why,
    Manual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Everywhere,
    In(Pane),
    /// Every pane but the editor.
    Lists,
    /// The keys work everywhere, but only the Learn tab offers them.
    Course,
}

impl Scope {
    pub fn covers(self, pane: Pane) -> bool {
        match self {
            Self::Everywhere | Self::Course => true,
            Self::In(only) => only == pane,
            Self::Lists => pane != Pane::Editor,
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Everywhere => "Everywhere".to_owned(),
            Self::In(pane) => pane.to_string(),
            Self::Course => "Learn".to_owned(),
            Self::Lists => "Outside the editor".to_owned(),
        }
    }
}

pub struct Entry {
    pub scope: Scope,
    pub command: Command,
    pub keys: &'static [&'static str],
    /// Its word in the footer; empty to stay out of it.
    pub hint: &'static str,
    pub about: &'static str,
}

macro_rules! table {
    ($($scope:expr => { $($command:expr, [$($key:literal),*], $hint:literal, $about:literal;)* })*) => {{
        use {Action::*, Command::*, Motion::*, Pane::{Devices, Editor, Log}, Scope::*};
        &[$($(Entry { scope: $scope, command: $command, keys: &[$($key),*], hint: $hint, about: $about },)*)*]
    }};
}

pub const TABLE: &[Entry] = table! {
    Everywhere => {
        Run, ["F5", "Ctrl-R"], "run", "Run the kernel";
        Repeat, ["F6"], "time", "Time the kernel over repeated launches";
        PinTiming, ["Shift-F6"], "", "Pin the last timing, as the baseline for later ones";
        Build, ["F7", "Ctrl-B"], "build", "Build the program";
        RunEverywhere, ["Ctrl-E"], "", "Run the kernel on every device, and compare";
        ToggleCompare, ["Alt-C"], "", "Show the Compare tab, or leave it";
        ToggleBench, ["Alt-B"], "", "Show the Bench tab, or leave it";
        ToggleLearn, ["Alt-L"], "", "Show the Learn tab, or leave it";
        Bench(bench::Action::Tune), ["Alt-T"], "", "Tune the local size and the [tune] defines";
        Bench(bench::Action::Disassemble), ["Alt-A"], "", "Show what the compiler made";
        ToggleRaces, ["Alt-R"], "", "Look for data races too, or stop doing so";
        FailureMap, ["Alt-M"], "map", "Show which work-items failed";
        Cancel, ["Esc"], "", "Cancel the job, or step back";
        NextFinding, ["F8"], "next finding", "Go to the next finding";
        PreviousFinding, ["Shift-F8"], "", "Go to the previous finding";
        Why, ["Alt-Y"], "why?", "Open the finding's page of the manual";
        Manual, ["Alt-H"], "", "Search the manual of errors and rules";
        Mend, ["Ctrl-L"], "mend", "Apply a finding's mechanical mend";
        ExplainLog, [], "", "Explain a log from another program";
        Reduce, ["Alt-X"], "reduce", "Shrink a program that the driver cannot build";
        Doctor, ["Alt-D"], "", "Examine the OpenCL installation";
        RawLog, ["F9"], "", "Show the driver's raw log";
        EditOptions, ["Alt-O"], "", "Edit the build options";
        WriteLaunch, ["Alt-W"], "", "Write the launch into the file";
        ResetLaunch, [], "", "Forget the edits to the launch";
        Save, ["Ctrl-S"], "save", "Save the file";
        SaveAs, ["Alt-S"], "", "Save the file under another name";
        Open, ["Ctrl-O"], "open", "Open a file or an example";
        New, ["Ctrl-N"], "", "Start a new kernel";
        Close, ["Ctrl-W"], "", "Close the file";
        NextFile, ["Ctrl-PageDown", "Alt-Right"], "", "Show the next file";
        PreviousFile, ["Ctrl-PageUp", "Alt-Left"], "", "Show the previous file";
        NextPane, ["F2"], "pane", "Focus the next pane";
        Focus(Devices), ["Alt-1"], "", "Focus the devices";
        Focus(Editor), ["Alt-2"], "", "Focus the editor";
        Focus(Log), ["Alt-3"], "", "Focus the build log";
        Focus(Pane::Run), ["Alt-4"], "", "Focus the launch and its results";
        Zoom, ["F4"], "zoom", "Zoom the pane, or undo that";
        Copy, ["Ctrl-C"], "", "Copy what is selected";
        RefreshDevices, [], "", "Look for devices again";
        Palette, ["Ctrl-P"], "commands", "Search the commands";
        Help, ["F1"], "help", "Show the keys";
        Quit, ["Ctrl-Q"], "quit", "Quit";
        Move(Up), ["Up"], "", "Move up; with Shift, any move selects text";
        Move(Down), ["Down"], "", "Move down";
        Move(Left), ["Left"], "", "Move left, fold, or show the previous view";
        Move(Right), ["Right"], "", "Move right, unfold, or show the next view";
        Move(PageUp), ["PageUp"], "", "Move up a page";
        Move(PageDown), ["PageDown"], "", "Move down a page";
        Move(Home), ["Home"], "", "Move to the start of the line or list";
        Move(End), ["End"], "", "Move to the end of the line or list";
    }
    In(Editor) => {
        Find, ["Ctrl-F"], "", "Find text";
        FindNext, ["F3"], "", "Find the next match";
        FindPrevious, ["Shift-F3"], "", "Find the previous match";
        Replace, ["Ctrl-T"], "", "Find and replace";
        GoToLine, ["Ctrl-G"], "", "Go to a line";
        Complete, ["Ctrl-Space"], "", "Choose among the completions; Tab takes the first";
        GoToDefinition, ["F12"], "", "Go to the definition";
        Edit(Undo), ["Ctrl-Z"], "", "Undo";
        Edit(Redo), ["Ctrl-Y"], "", "Redo";
        Cut, ["Ctrl-X"], "", "Cut the selection, or the line";
        Paste, ["Ctrl-V"], "", "Paste what was copied here";
        Edit(SelectAll), ["Ctrl-A"], "", "Select everything";
        Edit(ToggleComment), ["Ctrl-/"], "", "Comment the lines out, or in";
        Edit(Indent), ["Tab"], "", "Indent";
        Edit(Outdent), ["Shift-Tab"], "", "Outdent";
        Edit(NewLine), ["Enter"], "", "Start a new line, indented";
        Edit(DeleteBack), ["Backspace", "Ctrl-H"], "", "Delete backward";
        Edit(DeleteForward), ["Delete"], "", "Delete forward";
        Edit(DeleteWordBack), ["Alt-Backspace"], "", "Delete the word before the cursor";
        Edit(DeleteWordForward), ["Ctrl-Delete"], "", "Delete the word after the cursor";
        Move(WordLeft), ["Ctrl-Left"], "", "Move a word left";
        Move(WordRight), ["Ctrl-Right"], "", "Move a word right";
        Move(Top), ["Ctrl-Home"], "", "Move to the top of the file";
        Move(Bottom), ["Ctrl-End"], "", "Move to the end of the file";
    }
    Lists => {
        NextPane, ["Tab"], "", "Focus the next pane";
        PreviousPane, ["Shift-Tab"], "", "Focus the previous pane";
        Copy, ["c"], "", "Copy the selected row";
    }
    In(Devices) => {
        Activate, ["Enter"], "choose", "Choose the device, or unfold the row";
        SearchDevices, ["/", "Ctrl-F"], "search", "Search the devices' properties";
        Details, ["Space"], "more", "Show all of the selected row";
    }
    In(Log) => {
        Activate, ["Enter"], "go to", "Go to the finding's line";
        Details, ["Space"], "more", "Show all of the finding";
        Why, ["?"], "why?", "Open the finding's page of the manual";
        RawLog, ["l"], "raw log", "Show the driver's raw log";
        EditOptions, ["o"], "options", "Edit the build options";
    }
    In(Pane::Run) => {
        Activate, ["Enter"], "open", "Edit the value, or open the buffer's table";
        Move(Right), ["v"], "next view", "Show the next view or buffer";
        WriteLaunch, ["w"], "write to file", "Write the launch into the file";
        SaveBuffer, ["e"], "save", "Save the buffer as .npy, CSV, PNG or raw bytes";
        GoToLine, ["Ctrl-G"], "", "Go to an element of the open buffer";
    }
    In(Pane::Compare) => {
        RunEverywhere, ["r"], "run all", "Run the kernel on every device, and compare";
        AddColumn, ["a"], "add", "Add a column: a profile, a snapshot or a clinfo dump";
        RemoveColumn, ["x", "Delete"], "remove", "Remove the column";
        ToggleTarget, ["t"], "target", "Hold the program against the column's device, or stop doing so";
        ToggleDifferences, ["d"], "all", "Show all properties, or only those that differ";
        SearchProperties, ["/", "Ctrl-F"], "search", "Search the compared properties";
        Export, ["e"], "export", "Export the table as Markdown, CSV or JSON";
        SwitchComparison, ["v"], "view", "Switch between the properties and the runs";
        Activate, ["Enter"], "open", "Open the device's run, or show all of the row";
        Details, ["Space"], "", "Show all of the compared row";
    }
    In(Pane::Bench) => {
        Repeat, ["b"], "bench", "Time the kernel over repeated launches";
        Bench(bench::Action::Sweep), ["s"], "sweep", "Time the kernel over a range of sizes, on every device";
        Bench(bench::Action::Tune), ["t"], "tune", "Tune the local size and the [tune] defines";
        Bench(bench::Action::WriteWinner), ["w"], "write winner", "Write the tuning's winner into the file";
        Bench(bench::Action::Peak), ["p"], "peak", "Measure the device's ceilings";
        Bench(bench::Action::Disassemble), ["a"], "code", "Show what the compiler made";
        Bench(bench::Action::ToggleCold), ["f"], "", "Flush the caches before each timed launch, or stop doing so";
        Bench(bench::Action::Save), ["e"], "export", "Export the shown results as JSON or CSV";
        Move(Right), ["v"], "view", "Show the next view";
        Activate, ["Enter", "Space"], "", "Show all of the selected candidate";
    }
    Course => {
        Learn(learn::Action::Hint), ["Alt-I"], "hint", "Show a hint; after the last, the solution";
        Learn(learn::Action::Bare), ["Alt-U"], "bare", "Run the lesson's kernel unchecked, on the bare driver";
        Learn(learn::Action::List), ["Alt-K"], "lessons", "Choose a lesson";
        Learn(learn::Action::Next), ["Alt-N"], "", "Open the next lesson";
        Learn(learn::Action::Previous), ["Alt-P"], "", "Open the previous lesson";
        Learn(learn::Action::Reset), ["Alt-Z"], "reset", "Start the lesson again";
    }
    In(Pane::Lesson) => {
        Activate, ["Enter"], "go on", "Take the lesson's next step";
    }
    In(Pane::Answer) => {
        Activate, ["Enter"], "go on", "Take the lesson's next step";
    }
};

/// A key as the table spells it.
pub fn key_name(key: KeyEvent) -> String {
    let held = |modifier: KeyModifiers| key.modifiers.contains(modifier);
    let is_chord = held(KeyModifiers::CONTROL) || held(KeyModifiers::ALT);
    let (name, shift) = match key.code {
        KeyCode::Char(' ') => ("Space".to_owned(), false),
        // Terminals send one byte for all three.
        KeyCode::Char('7' | '_') if held(KeyModifiers::CONTROL) => ("/".to_owned(), false),
        KeyCode::Char(c) if is_chord => (c.to_ascii_uppercase().to_string(), false),
        KeyCode::Char(c) => (c.to_string(), false),
        KeyCode::BackTab => ("Tab".to_owned(), true),
        KeyCode::F(number) => (format!("F{number}"), held(KeyModifiers::SHIFT)),
        other => (format!("{other:?}"), held(KeyModifiers::SHIFT)),
    };
    let prefixes = [(held(KeyModifiers::CONTROL), "Ctrl-"), (held(KeyModifiers::ALT), "Alt-"), (shift, "Shift-")];
    prefixes.into_iter().filter(|(is_held, _)| *is_held).map(|(_, prefix)| prefix).collect::<String>() + &name
}

/// A shifted key with no command of its own does what the plain one does.
pub fn lookup(key: KeyEvent, pane: Pane) -> Option<Command> {
    let find = |name: &str| TABLE.iter().find(|entry| entry.scope.covers(pane) && entry.keys.contains(&name));
    let name = key_name(key);
    find(&name).or_else(|| find(&name.replace("Shift-", ""))).map(|entry| entry.command)
}

/// The character that a key types, if it types one.
pub fn typed(key: KeyEvent) -> Option<char> {
    match key.code {
        KeyCode::Char(c) if !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => Some(c),
        _ => None,
    }
}

/// The first key of a command, for hints.
pub fn key_of(command: Command) -> &'static str {
    TABLE
        .iter()
        .filter(|entry| entry.command == command)
        .find_map(|entry| entry.keys.first().copied())
        .unwrap_or_default()
}

pub fn help_text() -> String {
    let sections = TABLE.chunk_by(|a, b| a.scope == b.scope).map(|entries| {
        let keyed = entries.iter().filter(|entry| !entry.keys.is_empty());
        let rows: String = keyed.map(|entry| format!("  {:24} {}\n", entry.keys.join(", "), entry.about)).collect();
        format!("{}\n{rows}", entries[0].scope.title())
    });
    crate::text::joined(sections, "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_means_two_things_in_one_pane() {
        for pane in PANES.into_iter().chain([Pane::Compare, Pane::Bench, Pane::Lesson, Pane::Answer]) {
            let mut keys: Vec<_> =
                TABLE.iter().filter(|entry| entry.scope.covers(pane)).flat_map(|entry| entry.keys).collect();
            keys.sort();
            assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None, "{pane}");
        }
    }

    #[test]
    fn shift_falls_back_to_the_plain_key() {
        let shifted = |code| lookup(KeyEvent::new(code, KeyModifiers::SHIFT), Pane::Editor);
        assert_eq!(shifted(KeyCode::Left), Some(Command::Move(Motion::Left)));
        assert_eq!(shifted(KeyCode::F(8)), Some(Command::PreviousFinding));
    }

    #[test]
    fn the_manual_lists_the_same_keys() {
        assert!(
            include_str!("../../docs/session.md").contains(&help_text()),
            "docs/session.md needs:\n{}",
            help_text()
        );
    }
}
