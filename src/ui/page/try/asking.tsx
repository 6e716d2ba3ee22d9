import type { ComponentChildren, TargetedKeyboardEvent } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';

/** The second half of a double click must not count as a yes. */
const ARMING_MS = 500;

interface AskingProps {
  /** The labels of its buttons. */
  no: string;
  yes: string;
  onNo(): void;
  onYes(): void;
  children: ComponentChildren;
}

/** A question before something that cannot be undone. The keyboard starts on the no. */
export function Asking({ no, yes, onNo, onYes, children }: AskingProps) {
  const [isArmed, setArmed] = useState(false);
  const [id, noButton] = [useId(), useRef<HTMLButtonElement>(null)];
  useEffect(() => {
    noButton.current?.focus();
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>): void => {
    if (event.key !== 'Escape') return;
    event.preventDefault();
    onNo();
  };
  return (
    // A click on its text keeps the focus inside, where Escape is heard.
    <div class="question" role="alertdialog" aria-labelledby={id} tabIndex={-1} onKeyDown={onKeyDown}>
      <div id={id} class="asked">
        {children}
      </div>
      <button type="button" ref={noButton} onClick={onNo}>
        {no}
      </button>
      <button type="button" class="danger" disabled={!isArmed} onClick={onYes}>
        {yes}
      </button>
    </div>
  );
}
