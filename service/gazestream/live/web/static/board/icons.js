// The controls' pictures, as strokes on a grid of 24 by 24.

export const ICONS = {
  lamp: "M9 17v-2.5a6 6 0 1 1 6 0V17zM10 20.5h4",
  fan: "M12 12C7 6 10 2 13 3s2 6-1 9c8-1.5 10 3 7.5 5.2S13.2 16 12 12c-2.7 7.3-7.7 6.7-8.3 3.6S8 11 12 12z",
  tv: "M3 5h18v12H3zM8 20.5h8M12 17v3.5",
  blinds: "M3 4h18M5 8h14M5 12h14M5 16h14M16 4v16.5",
  door: "M6 21V3h12v18M3 21h18M14.5 12v1",
  bell: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
  music: "M9 17V6l10-2v11M9 17a2.5 2.5 0 1 1 0-.1M19 15a2.5 2.5 0 1 1 0-.1",
  heat: "M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0zM12 10v7",
  bed: "M3 6v13M3 16h18v3M21 16v-3a3 3 0 0 0-3-3h-8v6M6.5 12v1",
  phone: "M7 3h10v18H7zM11 17.5h2",
  power: "M12 3v9M7.5 6.5a7.5 7.5 0 1 0 9 0",
  up: "M12 20V4M5 11l7-7 7 7",
  down: "M12 4v16M5 13l7 7 7-7",
  confirm: "M4 13l5.5 5.5L20 6",
  rest: "M7 5h3v14H7zM14 5h3v14h-3z",
};
