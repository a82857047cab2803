import { Box, Text } from 'ink';
import { recordsOf } from '../../src/providers/dns/records.ts';
import type { RecordSet } from '../../src/providers/dns/zone/types.ts';
import { certNames } from '../../src/spec/model.ts';
import { changesOf, previewOf } from '../../src/tools/wizard/changes.ts';
import { foundOf, problemsOf } from '../../src/tools/wizard/flow.ts';
import { isOwn } from '../../src/tools/wizard/form/answers.ts';
import { replacedFiles, settingsOf } from '../../src/tools/wizard/form/plan.ts';
import { GAP, type Note } from '../../src/tools/wizard/form/question.ts';
import { trialOf } from '../../src/tools/wizard/form/source.ts';
import { REVIEW_ROWS, type State } from '../../src/tools/wizard/form/state.ts';
import { probeAt, works } from '../../src/tools/wizard/host-screens.ts';
import { archesOf } from '../../src/tools/wizard/prefetch.ts';
import { REPLACE_ROWS } from '../../src/tools/wizard/review-screen.ts';
import {
  downloadsOf,
  fileSummary,
  installSummary,
  lastingChanges,
  outsideSummary,
  seatsOf,
  summaryOf,
} from '../../src/tools/wizard/summary.ts';
import { glyphs } from '../common/glyphs.ts';
import { Menu, More } from '../input/Menu.tsx';
import { widest } from '../input/fit.ts';
import { Drawing, DRAWING_ROWS, survivalNotes } from './Drawing.tsx';
import { linesOf, Notes, problemNotes, type ScreenProps } from './Notes.tsx';
import { ShownLines } from './ShownLines.tsx';

function recordNotes(records: RecordSet[], label: string): Note[] {
  const column = widest(records.map(({ name }) => name));
  return records.map(({ name, type, values }, index) => ({
    label: index === 0 ? label : ' '.repeat(label.length),
    text: `${name.padEnd(column)}  ${type}  ${values.join(' ')}`,
    rows: 1,
  }));
}

function warningsOf(state: State): Note[] {
  const { hosts } = state.answers;
  const unready =
    !isOwn(state) || !state.login ? 0 : hosts.filter((_, index) => !works(probeAt(state, index))).length;
  const changes = lastingChanges(state).join(', ');
  const files = foundOf(state)?.problems ?? [];
  return [
    files[0] &&
      `${files[0].message}.${files.length > 1 ? ` \`slipway validate\` lists ${files.length - 1} more.` : ''}`,
    trialOf(state)?.failure && 'The download source fails. Choose Downloads, or press Ctrl-R to try again.',
    unready > 0 &&
      `SSH with sudo is not proven yet on ${unready} of ${hosts.length}; the install tries again.`,
    changes && `A cluster that is already installed cannot change its ${changes}.`,
  ].flatMap((text) => (text ? [{ tone: 'warn' as const, text, rows: 2 }] : []));
}

function outcomeNotes(state: State): Note[] {
  const problems = problemsOf(state);
  if (problems.length > 0) {
    const count = problems.length > 1 ? `these ${problems.length} problems are` : 'this is';
    return [
      { tone: state.refused ? 'bad' : 'quiet', text: `Nothing can be written until ${count} mended:` },
      ...problems.slice(0, 8).flatMap((problem) => problemNotes(problem)),
    ];
  }
  const { thenInstall } = state.context;
  const outside = outsideSummary(state);
  const config = settingsOf(state);
  const records = recordsOf(config).filter(({ name }) => certNames(config).includes(name));
  return [
    ...warningsOf(state),
    {
      label: thenInstall ? 'Then   ' : 'Later  ',
      text: `${thenInstall ? 'slipway' : '`slipway install`'} ${installSummary(state)}`,
    },
    ...(outside ? [{ label: 'Also   ', text: outside }] : recordNotes(records, 'Add DNS')),
  ];
}

/** A section that has more to show than its row holds does so while it is highlighted. */
function notesOf(state: State, rows: number): Note[] {
  const row = REVIEW_ROWS[state.row];
  if (problemsOf(state).length > 0) return outcomeNotes(state);
  if (row === 'Extras') return [{ label: 'Extras ', text: summaryOf(row, state).join(', ') }];
  if (row === 'Topology') return survivalNotes(state);
  if (row === 'Downloads') {
    const failure = trialOf(state)?.failure;
    return [
      ...(failure ? [{ tone: 'warn' as const, text: failure.message, rows: 2 }] : []),
      ...downloadsOf(state).map(([label, text]) => ({ label: label.padEnd(8), text })),
    ];
  }
  const records = row === 'DNS' ? recordsOf(settingsOf(state)) : [];
  if (records.length === 0) return outcomeNotes(state);
  if (records.length <= rows) return recordNotes(records, 'Records');
  const shown = records.slice(0, Math.max(0, rows - 1));
  return [
    ...recordNotes(shown, 'Records'),
    { label: '       ', text: `and ${records.length - shown.length} more` },
  ];
}

/** The first notes, as many as fit whole. */
const fitting = (notes: Note[], width: number, rows: number) =>
  notes.filter((_, index) => linesOf(notes.slice(0, index + 1), width).length <= rows);

export function Review({ state, width, rows }: ScreenProps) {
  const items = REVIEW_ROWS.map((row) => {
    if (row === 'finish')
      return { label: state.context.thenInstall ? 'Write the files and install' : 'Write the files' };
    const parts = row === 'files' ? fileSummary(state) : summaryOf(row, state);
    const trial = row === 'Downloads' ? trialOf(state) : undefined;
    // First, since a proxy's name may fill the rest of the row.
    if (row === 'Downloads' && archesOf(state).length > 0) parts.unshift('started');
    else if (trial) parts.unshift(trial.failure ? 'failing' : 'in reach');
    return { label: row === 'files' ? 'Read the files' : row, hint: parts.join(` ${glyphs.dot} `) };
  });
  const row = REVIEW_ROWS[state.row];
  const sound = problemsOf(state).length === 0;
  // In a new folder, the diff is of the latest change alone, and gives way to what the install will do.
  const diffs = state.revised || row === 'files' || (row === 'finish' && state.context.existing);
  const changes = diffs ? changesOf(state) : [];
  const free = rows - items.length - 1;
  const notes = changes.length > 0 ? outcomeNotes(state) : notesOf(state, free);
  const noteRows = linesOf(notes, width).length;
  // What is being agreed to is never cut: first the blank line goes, and then the menu scrolls.
  const agreeing = row === 'finish' && sound;
  const lack = agreeing ? noteRows - free : 0;
  const menuRows = Math.min(rows, Math.max(3, items.length - Math.max(0, lack - 1)));
  const left = rows - menuRows - (lack > 0 ? 0 : 1);
  // There the diff takes only the rows that are left, since the question about replacing the file shows it again.
  const room = agreeing ? left - noteRows : Math.max(2, left - linesOf(warningsOf(state), width).length);
  const changeRows = room < 2 ? 0 : Math.min(changes.length, room);
  const gap = changeRows > 0 && left > changeRows + noteRows ? [GAP] : [];
  // A tall terminal has room for the drawing all the time.
  const drawn =
    left - changeRows >= DRAWING_ROWS + (row === 'Topology' && sound && changeRows === 0 ? 4 : 11);
  const noteRoom = left - changeRows - (drawn ? DRAWING_ROWS + 1 : 0);
  const folder: Note = { label: 'Folder ', text: state.context.dir, rows: 1 };
  const all = [...gap, ...notes, ...(sound && (row === 'finish' || row === 'files') ? [folder] : [])];
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Menu items={items} row={state.row} width={width} rows={menuRows} />
      {lack <= 0 && <Text> </Text>}
      {drawn && (
        <Box flexShrink={0} marginBottom={1}>
          <Drawing seats={seatsOf(state)} width={width} />
        </Box>
      )}
      <ShownLines lines={changes} width={width} rows={changeRows} />
      <Notes notes={changeRows > 0 ? fitting(all, width, noteRoom) : all} width={width} rows={noteRoom} />
    </Box>
  );
}

export function Files({ state, width, rows }: ScreenProps) {
  const lines = previewOf(state);
  const start = Math.max(0, Math.min(state.row, lines.length - rows + 1));
  const end = Math.min(lines.length, start + rows - 1);
  return (
    <Box flexDirection="column" flexShrink={0}>
      <ShownLines lines={lines.slice(start, end)} width={width} />
      <More start={start} end={end} count={lines.length} />
    </Box>
  );
}

export function Replace({ state, width, rows }: ScreenProps) {
  const names = replacedFiles(state);
  const labels = {
    back: 'No, back to the review',
    replace: `Yes, replace ${names.join(' and ')}${state.context.thenInstall ? ', and install' : ''}`,
  };
  const kept = "The cluster's id, and the settings that were not asked about, carry over.";
  const notes: Note[] = [
    ...names.map((name): Note => ({
      tone: 'quiet',
      text: `The old ${name} becomes ${name}.1.bak, or the next free number.`,
    })),
    ...(state.context.existing ? [{ tone: 'quiet' as const, text: kept }] : []),
  ];
  const changes = state.context.existing ? changesOf(state) : [];
  return (
    <Box flexDirection="column" gap={1} flexShrink={0}>
      <Menu items={REPLACE_ROWS.map((row) => ({ label: labels[row] }))} row={state.row} width={width} />
      <Notes notes={notes} width={width} rows={rows - 3} />
      <ShownLines lines={changes} width={width} rows={rows - 4 - linesOf(notes, width).length} />
    </Box>
  );
}
