"""What the end-to-end tests share. They use the program only as an operator or a player could."""
