//! The one table of commands. Keys, the footer, the help and the palette all come from it.

mod binding;
mod key;

use std::sync::{PoisonError, RwLock};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::editor::{Action, Motion};
use super::{bench, learn};
pub use binding::bind;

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
    Configure,
    SaveBuffer,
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

    fn overlaps(self, other: Self) -> bool {
        match (self, other) {
            (Self::In(pane), scope) | (scope, Self::In(pane)) => scope.covers(pane),
            _ => true,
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

#[derive(Clone, Copy)]
pub struct Entry {
    /// In the configuration, so it never changes.
    pub name: &'static str,
    pub scope: Scope,
    pub command: Command,
    pub keys: &'static [&'static str],
    /// Its word in the footer; empty to stay out of it.
    pub hint: &'static str,
    pub about: &'static str,
}

macro_rules! table {
    ($($scope:expr => { $($name:literal: $command:expr, [$($key:literal),*], $hint:literal, $about:literal;)* })*) => {{
        use {Action::*, Command::*, Motion::*, Pane::{Devices, Editor, Log}, Scope::*};
        &[$($(Entry { name: $name, scope: $scope, command: $command, keys: &[$($key),*], hint: $hint, about: $about },)*)*]
    }};
}

const DEFAULTS: &[Entry] = table! {
    Everywhere => {
        "run": Run, ["F5", "Ctrl-R"], "run", "Run the kernel";
        "time": Repeat, ["F6"], "time", "Time the kernel over repeated launches";
        "pin-timing": PinTiming, ["Shift-F6"], "", "Pin the last timing, as a baseline";
        "build": Build, ["F7", "Ctrl-B"], "build", "Build the program";
        "run-everywhere": RunEverywhere, ["Ctrl-E"], "", "Run the kernel on every device, and compare";
        "compare": ToggleCompare, ["Alt-C"], "", "Show the Compare tab, or leave it";
        "bench": ToggleBench, ["Alt-B"], "", "Show the Bench tab, or leave it";
        "learn": ToggleLearn, ["Alt-L"], "", "Show the Learn tab, or leave it";
        "tune": Bench(bench::Action::Tune), ["Alt-T"], "", "Tune the local size and the [tune] defines";
        "show-code": Bench(bench::Action::Disassemble), ["Alt-A"], "", "Show what the compiler made";
        "races": ToggleRaces, ["Alt-R"], "", "Look for data races too, or stop doing so";
        "failure-map": FailureMap, ["Alt-M"], "map", "Show which work-items failed";
        "cancel": Cancel, ["Esc"], "", "Cancel the job, or step back";
        "next-finding": NextFinding, ["F8"], "next finding", "Go to the next finding";
        "previous-finding": PreviousFinding, ["Shift-F8"], "", "Go to the previous finding";
        "why": Why, ["Alt-Y"], "why?", "Open the finding's page of the manual";
        "manual": Manual, ["Alt-H"], "", "Search the manual of errors and rules";
        "mend": Mend, ["Ctrl-L"], "mend", "Apply a finding's mechanical mend";
        "explain-log": ExplainLog, [], "", "Explain a log from another program";
        "reduce": Reduce, ["Alt-X"], "reduce", "Shrink a program that the driver cannot build";
        "doctor": Doctor, ["Alt-D"], "", "Examine the OpenCL installation";
        "raw-log": RawLog, ["F9"], "", "Show the driver's raw log";
        "options": EditOptions, ["Alt-O"], "", "Edit the build options";
        "write-launch": WriteLaunch, ["Alt-W"], "", "Write the launch into the file";
        "reset-launch": ResetLaunch, [], "", "Forget the edits to the launch";
        "save": Save, ["Ctrl-S"], "save", "Save the file";
        "save-as": SaveAs, ["Alt-S"], "", "Save the file under another name";
        "open": Open, ["Ctrl-O"], "open", "Open a file or an example";
        "new": New, ["Ctrl-N"], "", "Start a new kernel";
        "close": Close, ["Ctrl-W"], "", "Close the file";
        "next-file": NextFile, ["Ctrl-PageDown", "Alt-Right"], "", "Show the next file";
        "previous-file": PreviousFile, ["Ctrl-PageUp", "Alt-Left"], "", "Show the previous file";
        "next-pane": NextPane, ["F2"], "pane", "Focus the next pane";
        "focus-devices": Focus(Devices), ["Alt-1"], "", "Focus the devices";
        "focus-editor": Focus(Editor), ["Alt-2"], "", "Focus the editor";
        "focus-log": Focus(Log), ["Alt-3"], "", "Focus the build log";
        "focus-run": Focus(Pane::Run), ["Alt-4"], "", "Focus the launch and its results";
        "zoom": Zoom, ["F4"], "zoom", "Zoom the pane, or undo that";
        "copy": Copy, ["Ctrl-C"], "", "Copy what is selected";
        "refresh-devices": RefreshDevices, [], "", "Look for devices again";
        "configure": Configure, ["Alt-,"], "", "Edit the configuration: keys, theme and device";
        "palette": Palette, ["Ctrl-P"], "commands", "Search the commands";
        "help": Help, ["F1"], "help", "Show the keys";
        "quit": Quit, ["Ctrl-Q"], "quit", "Quit";
        "up": Move(Up), ["Up"], "", "Move up; with Shift, any move selects text";
        "down": Move(Down), ["Down"], "", "Move down";
        "left": Move(Left), ["Left"], "", "Move left, fold, or show the previous view";
        "right": Move(Right), ["Right"], "", "Move right, unfold, or show the next view";
        "page-up": Move(PageUp), ["PageUp"], "", "Move up a page";
        "page-down": Move(PageDown), ["PageDown"], "", "Move down a page";
        "home": Move(Home), ["Home"], "", "Move to the start of the line or list";
        "end": Move(End), ["End"], "", "Move to the end of the line or list";
    }
    In(Editor) => {
        "find": Find, ["Ctrl-F"], "", "Find text";
        "find-next": FindNext, ["F3"], "", "Find the next match";
        "find-previous": FindPrevious, ["Shift-F3"], "", "Find the previous match";
        "replace": Replace, ["Ctrl-T"], "", "Find and replace";
        "go-to-line": GoToLine, ["Ctrl-G"], "", "Go to a line";
        "complete": Complete, ["Ctrl-Space"], "", "Choose among the completions; Tab takes the first";
        "go-to-definition": GoToDefinition, ["F12"], "", "Go to the definition";
        "undo": Edit(Undo), ["Ctrl-Z"], "", "Undo";
        "redo": Edit(Redo), ["Ctrl-Y"], "", "Redo";
        "cut": Cut, ["Ctrl-X"], "", "Cut the selection, or the line";
        "paste": Paste, ["Ctrl-V"], "", "Paste what was copied here";
        "select-all": Edit(SelectAll), ["Ctrl-A"], "", "Select everything";
        "comment": Edit(ToggleComment), ["Ctrl-/"], "", "Comment the lines out, or in";
        "indent": Edit(Indent), ["Tab"], "", "Indent";
        "outdent": Edit(Outdent), ["Shift-Tab"], "", "Outdent";
        "new-line": Edit(NewLine), ["Enter"], "", "Start a new line, indented";
        "delete-back": Edit(DeleteBack), ["Backspace", "Ctrl-H"], "", "Delete backward";
        "delete-forward": Edit(DeleteForward), ["Delete"], "", "Delete forward";
        "delete-word-back": Edit(DeleteWordBack), ["Alt-Backspace"], "", "Delete the word before the cursor";
        "delete-word-forward": Edit(DeleteWordForward), ["Ctrl-Delete"], "", "Delete the word after the cursor";
        "word-left": Move(WordLeft), ["Ctrl-Left"], "", "Move a word left";
        "word-right": Move(WordRight), ["Ctrl-Right"], "", "Move a word right";
        "top": Move(Top), ["Ctrl-Home"], "", "Move to the top of the file";
        "bottom": Move(Bottom), ["Ctrl-End"], "", "Move to the end of the file";
    }
    Lists => {
        "list-next-pane": NextPane, ["Tab"], "", "Focus the next pane";
        "list-previous-pane": PreviousPane, ["Shift-Tab"], "", "Focus the previous pane";
        "list-up": Move(Up), [], "", "Move up";
        "list-down": Move(Down), [], "", "Move down";
        "list-copy": Copy, ["c"], "", "Copy the selected row";
    }
    In(Devices) => {
        "devices-choose": Activate, ["Enter"], "choose", "Choose the device, or unfold the row";
        "devices-search": SearchDevices, ["/", "Ctrl-F"], "search", "Search the devices' properties";
        "devices-details": Details, ["Space"], "more", "Show all of the selected row";
    }
    In(Log) => {
        "log-go-to": Activate, ["Enter"], "go to", "Go to the finding's line";
        "log-details": Details, ["Space"], "more", "Show all of the finding";
        "log-why": Why, ["?"], "why?", "Open the finding's page of the manual";
        "log-raw": RawLog, ["l"], "raw log", "Show the driver's raw log";
        "log-options": EditOptions, ["o"], "options", "Edit the build options";
    }
    In(Pane::Run) => {
        "run-open": Activate, ["Enter"], "open", "Edit the value, or open the buffer's table";
        "run-next-view": Move(Right), ["v"], "next view", "Show the next view or buffer";
        "run-write-launch": WriteLaunch, ["w"], "write to file", "Write the launch into the file";
        "run-save": SaveBuffer, ["e"], "save", "Save the buffer as .npy, CSV, PNG or raw bytes";
        "run-go-to": GoToLine, ["Ctrl-G"], "", "Go to an element of the open buffer";
    }
    In(Pane::Compare) => {
        "compare-run": RunEverywhere, ["r"], "run all", "Run the kernel on every device, and compare";
        "compare-add": AddColumn, ["a"], "add", "Add a column: a profile, a snapshot or a clinfo dump";
        "compare-remove": RemoveColumn, ["x", "Delete"], "remove", "Remove the column";
        "compare-target": ToggleTarget, ["t"], "target", "Hold the program against the column's device, or stop doing so";
        "compare-all": ToggleDifferences, ["d"], "all", "Show all properties, or only those that differ";
        "compare-search": SearchProperties, ["/", "Ctrl-F"], "search", "Search the compared properties";
        "compare-export": Export, ["e"], "export", "Export the table as Markdown, CSV or JSON";
        "compare-view": SwitchComparison, ["v"], "view", "Switch between the properties and the runs";
        "compare-open": Activate, ["Enter"], "open", "Open the device's run, or show all of the row";
        "compare-details": Details, ["Space"], "", "Show all of the compared row";
    }
    In(Pane::Bench) => {
        "bench-time": Repeat, ["b"], "bench", "Time the kernel over repeated launches";
        "bench-sweep": Bench(bench::Action::Sweep), ["s"], "sweep", "Time the kernel over a range of sizes, on every device";
        "bench-tune": Bench(bench::Action::Tune), ["t"], "tune", "Tune the local size and the [tune] defines";
        "bench-write": Bench(bench::Action::WriteWinner), ["w"], "write winner", "Write the tuning's winner into the file";
        "bench-peak": Bench(bench::Action::Peak), ["p"], "peak", "Measure the device's ceilings";
        "bench-code": Bench(bench::Action::Disassemble), ["a"], "code", "Show what the compiler made";
        "bench-cold": Bench(bench::Action::ToggleCold), ["f"], "", "Flush the caches before each timed launch, or stop doing so";
        "bench-export": Bench(bench::Action::Save), ["e"], "export", "Export the shown results as JSON or CSV";
        "bench-view": Move(Right), ["v"], "view", "Show the next view";
        "bench-details": Activate, ["Enter", "Space"], "", "Show all of the selected candidate";
    }
    Course => {
        "learn-hint": Learn(learn::Action::Hint), ["Alt-I"], "hint", "Show a hint; after the last, the solution";
        "learn-bare": Learn(learn::Action::Bare), ["Alt-U"], "bare", "Run the lesson's kernel unchecked, on the bare driver";
        "learn-list": Learn(learn::Action::List), ["Alt-K"], "lessons", "Choose a lesson";
        "learn-next": Learn(learn::Action::Next), ["Alt-N"], "", "Open the next lesson";
        "learn-previous": Learn(learn::Action::Previous), ["Alt-P"], "", "Open the previous lesson";
        "learn-reset": Learn(learn::Action::Reset), ["Alt-Z"], "reset", "Start the lesson again";
    }
    In(Pane::Lesson) => {
        "lesson-go-on": Activate, ["Enter"], "go on", "Take the lesson's next step";
    }
    In(Pane::Answer) => {
        "answer-go-on": Activate, ["Enter"], "go on", "Take the lesson's next step";
    }
};

static IN_FORCE: RwLock<&[Entry]> = RwLock::new(DEFAULTS);

/// With the configuration's keys.
pub fn table() -> &'static [Entry] {
    *IN_FORCE.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn put_in_force(table: Vec<Entry>) {
    *IN_FORCE.write().unwrap_or_else(PoisonError::into_inner) = table.leak();
}

/// A shifted key with no command of its own does what the plain one does.
pub fn lookup(key: KeyEvent, pane: Pane) -> Option<Command> {
    let find = |name: &str| table().iter().find(|entry| entry.scope.covers(pane) && entry.keys.contains(&name));
    let name = key::name(key);
    find(&name).or_else(|| find(&name.replace("Shift-", ""))).map(|entry| entry.command)
}

/// The character that a key types, if it types one.
pub fn typed(key: KeyEvent) -> Option<char> {
    match key.code {
        KeyCode::Char(c) if !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => Some(c),
        _ => None,
    }
}

/// The first key of a command, for hints. The way to one that has none is the palette.
pub fn key_of(command: Command) -> &'static str {
    let first = |command: Command| {
        let mut entries = table().iter().filter(|entry| entry.command == command);
        entries.next()?.keys.first().copied()
    };
    first(command).or_else(|| first(Command::Palette)).unwrap_or_default()
}

/// The same in one pane, whose own key comes before the general one.
pub fn key_in(pane: Pane, command: Command) -> &'static str {
    let mut entries = table().iter().rev().filter(|entry| entry.command == command && entry.scope.covers(pane));
    entries.find_map(|entry| entry.keys.first().copied()).unwrap_or_else(|| key_of(Command::Palette))
}

/// Lessons and the manual name the default keys.
pub fn with_keys_in_force(prose: &str) -> String {
    let in_force = |word: &str| {
        let (default, own) = DEFAULTS.iter().zip(table()).find(|(default, _)| default.keys.first() == Some(&word))?;
        (own.keys != default.keys && word.contains('-')).then(|| key_of(own.command))
    };
    let ends_word = |c: char| !c.is_alphanumeric() && c != '-';
    let pieces = prose.split_inclusive(ends_word).flat_map(|piece| {
        let word = piece.trim_end_matches(ends_word);
        [in_force(word).unwrap_or(word), &piece[word.len()..]]
    });
    pieces.collect()
}

/// The section `first` comes before the others.
pub fn help_text(first: Scope) -> String {
    let mut sections = Vec::from_iter(table().chunk_by(|a, b| a.scope == b.scope));
    sections.sort_by_key(|entries| entries[0].scope != first);
    let sections = sections.into_iter().map(|entries| {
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
    fn no_name_is_given_twice_and_no_key_means_two_things_in_one_pane() {
        for (at, entry) in DEFAULTS.iter().enumerate() {
            assert!(DEFAULTS[..at].iter().all(|earlier| earlier.name != entry.name), "{}", entry.name);
            assert!(binding::clash(DEFAULTS, at).is_none(), "{}", entry.name);
            entry.keys.iter().for_each(|key| assert_eq!(key::parse(key).as_deref(), Ok(*key)));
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
            include_str!("../../../docs/session.md").contains(&help_text(Scope::Everywhere)),
            "docs/session.md needs:\n{}",
            help_text(Scope::Everywhere)
        );
    }
}
